#!/usr/bin/env bash
# A mistake in a kernel or on a stream gives one message, and ends the job.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

need_gpu
program=$build_dir/tests/gpu/misuse
where=', block \(2,0,0\), thread \(5,0,0\)'

# PE 1 makes the mistake, while PE 0 waits in a kernel.
while read -r mistake message; do
    expect_status 1 oshrun -n 2 "$program" "$mistake" </dev/null
    expect_one_message "^halyard: PE 1: $message.*; [a-z]"
done <<EOF
kernel_pe       shmem_long_p$where: PE 2 is out of range
kernel_address  shmem_putmem$where: address 0x.* \(24 bytes\) is not in the symmetric GPU heap
stream_pe       shmemx_putmem_on_stream: PE -1 is out of range
EOF

while read -r mistake message; do
    expect_status 1 "$program" "$mistake" </dev/null
    expect_one_message "^halyard: PE 0: $message.*; [a-z]"
done <<EOF
kernel_misaligned  shmem_long_atomic_inc$where: address 0x.* is misaligned
kernel_comparison  shmem_long_wait_until$where: cmp 77 is not a comparison
kernel_signal_op   shmem_putmem_signal$where: sig_op 77 is not a signal operator
kernel_team        shmem_team_sync$where: .* is not a team
split_context      shmem_ctx_long_p, block .*: kernels and streams cannot use a team from a split
split_team         shmemx_long_sum_reduce_on_stream: kernels and streams cannot use a team from a split
stream_address     shmemx_putmem_on_stream: dest 0x.* is not in the symmetric GPU heap
EOF

if ! "$program" can_address_pageable; then
    expect_status 1 "$program" stream_pageable
    expect_one_message 'shmemx_putmem_on_stream: source 0x.* is host memory that the GPU cannot address'
fi

succeeds oshrun -n 2 "$program" full_gpu
expect_one_message 'shmemx_space_malloc: (cannot grow the GPU heap: out of memory|no room)'

succeeds env SHMEM_DEBUG=1 "$program" long_wait
expect_in err 'shmem_signal_wait_until, block .*: waited for the word at 0x.* to be >= 42; it was 0'

succeeds "$program" reset_before_finalize
