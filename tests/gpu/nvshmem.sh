#!/usr/bin/env bash
# A program written for NVSHMEM finds its names, values and habits, also from an MPI communicator.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

need_gpu
use_one_mps_daemon 2

program=$build_dir/tests/gpu/nvshmem
mixed=()
export TEST_SECONDS=${TEST_SECONDS:-15}

explains_launches() {
    succeeds oshrun -n 3 "$program" basics
    expect_in err 'shmemx_collective_launch: .* blocks of this kernel cannot run at once on every PE; ask for at most'
    expect_in err 'shmemx_collective_launch: this kernel cannot run in blocks of 2048 threads'
}

# The library is made for this GPU alone, because it is linked to machine code.
serves_kernels_without_headers() {
    local flags options arch
    read -ra flags <<<"$test_flags"
    read -ra options <<<"$(oshcc --nvshmem --showme:compile)"
    arch=$(nvidia-smi -i 0 --query-gpu=compute_cap --format=csv,noheader)
    succeeds oshcc --nvshmem "${flags[@]}" -Wall -Wextra -Werror "$source_dir/tests/gpu/nvshmem_lto.c" \
        -lnvrtc -lnvJitLink -lcuda -o lto
    TEST_SECONDS=60 succeeds oshrun -n 2 ./lto -arch="sm_${arch/./}" -rdc=true -dlto "${options[@]}" \
        -I"$(sed -n 's/^CUDA_INCLUDE_DIR = //p' "$build_dir/Makefile")/."
}

regardless explains_launches
regardless serves_kernels_without_headers
regardless succeeds oshrun -n 3 "$program" names
regardless succeeds oshrun -n 2 "$program" memory
regardless succeeds env CUDA_MPS_ACTIVE_THREAD_PERCENTAGE=25 oshrun -n 4 "$program" basics
if [[ -z ${HALYARD_PES_PER_NODE-} ]]; then
    regardless succeeds oshrun -n 3 "$program" barriers
    mixed=(barriers)
fi
regardless succeeds "${without_mps[@]}" TEST_WITHOUT_MPS=1 oshrun -n 2 --mps=off "$program" basics memory "${mixed[@]}"
if [[ $(mpirun --version 2>&1) == *'Open MPI'* ]]; then
    regardless succeeds "${mpirun[@]}" -n 2 "$program" mpi basics "${mixed[@]}"
fi
tally
