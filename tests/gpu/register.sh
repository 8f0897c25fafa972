#!/usr/bin/env bash
# A program's own GPU buffers as symmetric memory.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

need_gpu
use_one_mps_daemon 4
program=$build_dir/tests/gpu/register

# The program passes three bad buffers, and one too many.
run() {
    succeeds oshrun "${@:2}" "$program" "$1"
    expect_messages 4 '^halyard: PE [0-9]+: shmemx_register_symmetric: .'
}
regardless run 100 -n 2
regardless run 24 -n 3 -x HALYARD_GPU_PEERS=none
! $built_with_ucx || regardless run 100 -n 2 -x HALYARD_PES_PER_NODE=1

# A kernel that traps would fail the daemon's other clients.
refused() {
    expect_status 1 "${without_mps[@]}" "$program" "$1"
    expect_one_message "^halyard: PE 0: $2"
}
aside refused unregister 'shmemx_unregister_symmetric: .*0x.*; [a-z]'
aside refused cpu 'shmem_long_p: .* is not symmetric'
aside refused stream 'shmemx_long_p_on_stream: .* is not symmetric'
aside refused kernel 'shmem_long_p, block .* is not symmetric'
await_asides
tally
