#!/usr/bin/env bash
# What oshinfo, SHMEM_DEBUG and the profiler show of GPUs and streams.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

need_gpu
unset HALYARD_PES_PER_NODE HALYARD_GPU_PEERS
export CUDA_DEVICE_ORDER=PCI_BUS_ID CUDA_VISIBLE_DEVICES=0
use_one_mps_daemon 4
jacobi=$build_dir/examples/jacobi

succeeds oshinfo
expect_in out "GPU 0 +$(nvidia-smi -i 0 --query-gpu=name --format=csv,noheader), sm_[0-9]+, [0-9]+ GiB"
expect_in out 'Driver +for CUDA 1[2-9]'

succeeds oshrun -n 3 -x SHMEM_DEBUG=1 -x HALYARD_GPU_PEERS=no_atomics "$jacobi/stream" 64 5
expect_in err 'PE 0: .*GPU memory of PEs 1-2: .*proxy for atomics, because of HALYARD_GPU_PEERS'
if $built_with_ucx; then
    succeeds oshrun -n 3 -x SHMEM_DEBUG=1 -x HALYARD_PES_PER_NODE=2 "$jacobi/stream" 64 5
    expect_in err 'PE 0: .*GPU memory of PE 1: loads, stores and atomics, because the GPU is the same'
    expect_in err 'PE 0: .*GPU memory of PE 2: the proxy and the network'
fi

succeeds oshrun -n 2 --profile "$jacobi/stream" 64 50
expect_in out 'matches the serial solution'
expect_in err '^shmemx_double_put_signal(_nbi)?_on_stream +[0-9]+ +[0-9.]+ KiB'
succeeds oshrun -n 2 --profile "$jacobi/kernel" 64 50
expect_in out 'matches the serial solution'
expect_in err '^shmem_double_get +2 '
! grep '^shmem.*put_signal' err || fail "a kernel's calls cannot be counted"
succeeds oshrun -n 2 --profile "$build_dir/tests/gpu/nvshmem"
expect_in err '^shmemx_collective_launch_function +10 '

for test in streams forests graphs; do
    succeeds oshrun -n 2 --profile "$build_dir/tests/gpu/$test" 3
    expect_in halyard-profile/profile.html '_on_stream'
done
