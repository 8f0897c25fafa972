#!/usr/bin/env bash
# oshrun starts a private MPS daemon when it should, and leaves none behind.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

need_gpu
command -v nvidia-cuda-mps-control >/dev/null || skip "MPS is not installed"
ring=$build_dir/examples/ring_cuda
mkdir tmp
export TMPDIR=$scratch/tmp CUDA_VISIBLE_DEVICES=0 CUDA_MPS_PIPE_DIRECTORY=$scratch SHMEM_DEBUG=1

# Only processes that were given a folder of this test's are ours.
nothing_is_left() {
    ! grep -lsz "^CUDA_MPS_PIPE_DIRECTORY=$TMPDIR/" /proc/[0-9]*/environ
}

uses() {
    succeeds oshrun "${@:2}" "$ring"
    expect_in err "$1"
    expect_in out ': right'
    nothing_is_left || fail "MPS still runs"
    [[ -z $(ls -A tmp) ]] || fail "oshrun left files"
}
scope=GPU
[[ ${HALYARD_PES_PER_NODE-} != 1 ]] || scope=system
uses "under MPS; $scope scope; streams wait with kernels" -n 2
uses 'without MPS.*streams wait with kernels' -n 1
uses 'under MPS' -n 1 --mps=on
uses 'without MPS.*streams wait with memory operations' -n 2 --mps=off

# Another launcher's PEs, under a daemon that oshrun only lends, also fit in MPS's connections.
if command -v mpirun >/dev/null; then
    succeeds "${with_mps[@]}" "${mpirun[@]}" -n 4 "$ring"
    expect_in err 'under MPS'
    expect_in out 'from 4 PEs as 6: right'
fi

# The inner job uses the outer job's daemon, and leaves it running.
# shellcheck disable=SC2016
succeeds oshrun -n 1 --mps=on bash -ec 'unset CUDA_DEVICE_MAX_CONNECTIONS
    oshrun -n 2 "$0"; oshrun -n 2 printenv CUDA_MPS_PIPE_DIRECTORY
    echo "$CUDA_MPS_PIPE_DIRECTORY"; echo get_server_list | nvidia-cuda-mps-control >/dev/null' "$ring"
expect_in err 'under MPS'
[[ $(grep ^/ out | sort -u | wc -l) == 1 ]] || fail "the inner job started a daemon of its own"
nothing_is_left || fail "MPS still runs"
