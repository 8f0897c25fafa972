#!/usr/bin/env bash
# cudaMemset and cudaMemcpy, lazy loading, resets and per-thread streams, with and without MPS.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

need_gpu
use_one_mps_daemon 4
export CUDA_MODULE_LOADING=LAZY
program=$build_dir/tests/gpu/runtime

succeeds "$program" memory
for mps in auto off; do
    launch=(oshrun -n 2)
    [[ $mps == auto ]] || launch=("${without_mps[@]}" oshrun -n 2 --mps=off)
    for name in writes first_launches resets signal; do
        aside succeeds "${launch[@]}" "$program" "$name"
    done
    aside succeeds "${launch[@]}" "$build_dir/tests/gpu/per_thread" 20
    await_asides
done
aside succeeds oshrun -n 2 "$program" resets_revived
aside succeeds oshrun -n 2 --check "$program" resets_revived

# A kernel that traps would fail the daemon's other clients.
names_the_reset() {
    expect_status 1 "${without_mps[@]}" "$program" "$1"
    expect_one_message "^halyard: PE 0: $2: .*cudaDeviceReset .*; reset only after"
}
while read -r user call; do
    aside names_the_reset "$user" "$call"
done <<EOF
cpu             shmem_int_g
cpu_revived     shmem_int_g
stream_revived  shmemx_int_p_on_stream
growth          shmemx_space_calloc
kernel          shmem_finalize
kernel_exit     exit
EOF
await_asides
