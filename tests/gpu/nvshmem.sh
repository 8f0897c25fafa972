#!/usr/bin/env bash
# A program written for NVSHMEM runs, also from an MPI communicator.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

need_gpu
need_open_mpi
use_one_mps_daemon 2

read -ra flags <<<"$test_flags $(mpicc --showme:compile) $(mpicc --showme:link)"
aside succeeds oshcc --nvshmem -arch=native -DWITH_MPI "$source_dir/tests/gpu/nvshmem.cu" \
    "${flags[@]}" -o "$scratch/program"

succeeds oshrun -n 3 "$build_dir/tests/gpu/nvshmem"
expect_in err 'shmemx_collective_launch: .* blocks of this kernel cannot run at once on every PE; ask for at most'
expect_in err 'shmemx_collective_launch: this kernel cannot run in blocks of 2048 threads'
succeeds env CUDA_MPS_ACTIVE_THREAD_PERCENTAGE=25 oshrun -n 4 "$build_dir/tests/gpu/nvshmem"
succeeds "${without_mps[@]}" oshrun -n 2 --mps=off "$build_dir/tests/gpu/nvshmem"

await_asides
succeeds "${mpirun[@]}" -n 4 ./program mpi
