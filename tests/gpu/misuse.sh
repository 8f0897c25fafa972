#!/usr/bin/env bash
# A mistake in a kernel or on a stream gives one message, and ends the job.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

need_gpu
program=$build_dir/tests/gpu/misuse
export CUDA_DEVICE_MAX_CONNECTIONS=2 # Jobs start sooner.
where=', block \(2,0,0\), thread \(5,0,0\)'
no_context='context 0x.* was destroyed or never created'
unreachable='is host memory that the GPU cannot address'

# With two PEs, PE 1 makes the mistake while PE 0 waits on the GPU.
refused() {
    expect_status 1 oshrun -n "$1" --mps=off "$program" "$2" </dev/null
    expect_one_message "^halyard: PE $(($1 - 1)): $3.*; [a-z]"
}
while read -r npes mistake message; do
    [[ $mistake != stream_pageable_* ]] || ! "$program" can_address_pageable || continue
    aside refused "$npes" "$mistake" "$message"
done <<EOF
2 kernel_pe             shmem_long_p$where: PE 2 is out of range
2 kernel_address        shmem_putmem$where: address 0x.* \(24 bytes\) is not symmetric
2 stream_pe             shmemx_putmem_on_stream: PE -1 is out of range
2 forest_unit           shmemx_sf_end_on_stream: PE 0 sent units of 8 bytes, but this PE's have 16
1 kernel_beyond_heap    shmem_long_g$where: address 0x.* is not symmetric
1 kernel_too_long       shmem_long_get$where: address 0x.* runs past the end of the pinned heap
1 kernel_misaligned     shmem_long_atomic_inc$where: address 0x.* is misaligned
1 kernel_beyond_host_heap shmem_long_put$where: address 0x.* runs past the end of the host heap
1 kernel_constant       shmem_long_p$where: address 0x.* is read-only
1 kernel_comparison     shmem_long_wait_until$where: cmp 77 is not a comparison
1 kernel_signal_op      shmem_putmem_signal$where: sig_op 77 is not a signal operator
1 kernel_strides        shmem_long_iput$where: the strides dst 0 and sst 1 are too small
1 kernel_team           shmem_team_sync$where: team 0x.* was destroyed
1 kernel_replaced_team  shmem_team_sync$where: team 0x.* was destroyed
1 kernel_dead_ctx       shmem_ctx_long_p$where: $no_context
1 kernel_replaced_ctx   shmem_ctx_putmem_nbi$where: $no_context
1 kernel_orphan_ctx     shmem_ctx_long_atomic_inc$where: $no_context
1 kernel_wild_ctx       shmem_ctx_long_g$where: $no_context
1 kernel_ctx_quiet      shmem_ctx_quiet$where: $no_context
1 kernel_ctx_fence      shmem_ctx_fence$where: $no_context
1 kernel_member         shmem_ctx_long_p$where: PE 1 is out of range
1 kernel_root           shmem_long_broadcast$where: PE_root 5 is out of range
1 kernel_overlap        shmem_long_max_reduce$where: results at dest 0x.* would overwrite source
1 kernel_unlock         shmem_clear_lock$where: nobody holds the lock
1 stream_address        shmemx_putmem_on_stream: dest 0x.* is not symmetric
1 stream_pageable_status shmemx_long_wait_until_all_on_stream: status 0x.* $unreachable
1 stream_pageable_values shmemx_long_wait_until_all_vector_on_stream: cmp_values 0x.* $unreachable
1 stream_constant       shmemx_long_p_on_stream: dest 0x.* is read-only
1 stream_comparison     shmemx_long_wait_until_on_stream: cmp 77 is not a comparison
1 stream_root           shmemx_long_broadcast_on_stream: PE_root -1 is out of range
1 stream_overlap        shmemx_long_collect_on_stream: results at dest 0x.* would overwrite source
EOF

while read -r mistake message; do
    HALYARD_CHECK=on aside refused 1 "$mistake" "$message"
done <<EOF
kernel_past_block       shmem_long_put$where: address 0x.* ends 8 bytes past the block of 24 bytes
kernel_past_host_block  shmem_long_p$where: address 0x.* bytes past the block
kernel_freed            shmem_long_atomic_inc$where: address 0x.* is in a block of 24 bytes that was freed
stream_past_block       shmemx_long_get_on_stream: dest 0x.* ends 8 bytes past the block of 24 bytes
stream_freed            shmemx_long_p_on_stream: dest 0x.* is in a block of 24 bytes that was freed
EOF

reports_its_wait() {
    succeeds env SHMEM_DEBUG=1 "$program" long_wait
    expect_in err 'shmem_signal_wait_until, block .*: waited for the word at 0x.* to be >= 42; it was 0'
}
aside reports_its_wait
aside succeeds "$program" reset_before_finalize
aside succeeds env -u CUDA_DEVICE_MAX_CONNECTIONS oshrun -n 2 --mps=off "$program" idle
await_asides

expect_status 7 oshrun -n 2 "$program" kernel_exit
expect_in out 'last words of a kernel'
expect_in out 'and of the CPU'
succeeds oshrun -n 2 "$program" full_gpu
expect_one_message 'shmemx_space_malloc: (cannot grow the GPU heap: out of memory|no room)'
succeeds oshrun -n 2 "$program" large_forest
expect_one_message 'shmemx_sf_create: cannot grow the GPU heap: out of memory'

# A GPU that cannot be attached. The program then ends the job itself.
cannot_attach() {
    expect_status 1 oshrun -n 3 --mps=off "${@:2}" "$build_dir/tests/host/rma" device
    [[ $(grep -c '^halyard: PE' err) == 1 ]] || fail "the cause should be given once"
    expect_in err "$1"
}
for limit in 20 40; do
    cannot_attach 'ulimit -n' bash -c "ulimit -n $limit"' && exec "$@"' -
done
"$program" hog >hogging &
trap 'kill $!; rm -rf "$scratch"' EXIT
eventually test -s hogging
cannot_attach 'shmemx_space_calloc: .*out of memory'
