#!/usr/bin/env bash
# Jobs that start from a unique ID, with no launcher, on loopback.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

[[ $test_flags != *-fsanitize* ]] || skip "a sanitizer's locks do not survive a fork beside a thread"
export HALYARD_ID_INTERFACE=lo CUDA_VISIBLE_DEVICES=
program=$build_dir/tests/host/unique_id

is_silent() {
    succeeds "$program" "$@"
    [[ ! -s err ]] || fail "nothing should be said"
}

# says COUNT MESSAGE COMMAND...
says() {
    succeeds "${@:3}"
    expect_messages "$1" "^halyard: .*$2"
}

aside is_silent drops_slow_caller
aside says 3 'shmemx_init_unique_id: PEs 1,3-5 of 7 did not join; .*HALYARD_NETWORK_TIMEOUT there from 4 seconds' \
    env HALYARD_NETWORK_TIMEOUT=4 "$program" some_are_missing

for npes in 1 2 9; do is_silent by_parent "$npes"; done
is_silent restarts
is_silent among_junk
is_silent global_exit
says 2 'two processes, on .* are PE 1; give' "$program" same_number
says 2 'PE [01] on .* has npes [34], but PE [01] on .* has [34]; pass' "$program" other_size
says 1 'PE 0: .*cannot reach the process that made the ID, at 127.0.0.1, .*refused; an ID serves one start' "$program" used_twice
says 1 'id is not one that .*; copy all 128 bytes' "$program" damaged
says 1 'there is no PE 2 in a job of 2; pass' "$program" bad_number
says 1 'HALYARD_ID_INTERFACE="eht0" is no network interface .*; name' env HALYARD_ID_INTERFACE=eht0 "$program" no_interface
says 1 'PE 1 on .* has ended before shmem_finalize; look' "$program" one_dies
await_asides
