#!/usr/bin/env bash
# Kernels and streams reach host memory, other nodes and GPUs without P2P access.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

need_gpu
use_one_mps_daemon 4
tests=$build_dir/tests

# run ROUNDS PROGRAMS LAUNCHER...: one at a time, as jobs that make contexts hold each other up.
run() {
    local program
    for program in $2; do
        succeeds "${@:3}" "$tests/gpu/$program" "$1"
    done
}

run 20 proxy env
run 200 proxy oshrun -n 3
run 10 'kernels streams collectives' oshrun -n 2 -x HALYARD_GPU_PEERS=none
run 10 kernels oshrun -n 2 -x HALYARD_GPU_PEERS=no_atomics
for test in strided atomics; do
    succeeds oshrun -n 2 -x HALYARD_GPU_PEERS=none "$tests/host/$test" device
done
succeeds env HOG_THE_GPU=1 oshrun -n 2 -x HALYARD_GPU_PEERS=none "$tests/gpu/proxy" 2

need_ucx
run 10 'proxy kernels streams collectives' oshrun -n 3 -x HALYARD_PES_PER_NODE=2
# Where UCX can, it then takes the large transfers. Otherwise the job says why not.
run 10 streams oshrun -n 2 -x HALYARD_PES_PER_NODE=1 -x HALYARD_GPU_NETWORK=ucx -x SHMEM_DEBUG=1
if [[ $(HALYARD_GPU_NETWORK=ucx oshinfo) == *'through UCX'* ]]; then
    expect_in err 'GPU memory crosses the network through UCX'
else
    expect_in err 'GPU memory of PE 1 is slow: pinned memory, because (UCX before 1.18|this UCX has no CUDA)'
fi
export HALYARD_PES_PER_NODE=1 HOG_THE_GPU=1
succeeds oshrun -n 2 "$tests/gpu/proxy" 2
succeeds "${without_mps[@]}" oshrun -n 2 --mps=off "$tests/gpu/proxy" 2
