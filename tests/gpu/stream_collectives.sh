#!/usr/bin/env bash
# Collectives on streams take any memory, at each size of job and with each way of waiting.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

need_gpu
use_one_mps_daemon 4
program=$build_dir/tests/gpu/stream_collectives

# run ROUNDS OPTIONS...
run() {
    local rounds=$1
    ! has_unmapped_peers || rounds=20
    regardless succeeds oshrun "${@:2}" "$program" "$rounds"
}
run 1000 -n 2
run 100 -n 3 -x HALYARD_GPU_SCOPE=system
run 1000 -n 8 -x HALYARD_GPU_SCOPE=system
run 20 -n 1 --check
run 100 -n 3 -x HALYARD_STREAM_WAIT=memop
run 100 -n 3 -x HALYARD_GPU_PEERS=none
run 20 -n 2 -x HALYARD_GPU_PEERS=none -x HALYARD_STREAM_WAIT=memop
! $built_with_ucx || run 100 -n 4 -x HALYARD_PES_PER_NODE=2
! $built_with_ucx || run 20 -n 6 -x HALYARD_PES_PER_NODE=2
! $built_with_ucx || run 20 -n 3 -x HALYARD_PES_PER_NODE=1
regardless succeeds "${without_mps[@]}" oshrun -n 2 --mps=off "$program" 8
tally
