#!/usr/bin/env bash
# Waiters on other nodes do not poll a lock, so a hand-over takes as few messages among many as among few.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

need_ucx
[[ $test_flags != *-fsanitize* ]] || skip "a sanitizer has a send of its own"
for npes in 4 16; do
    succeeds env HALYARD_PES_PER_NODE=1 UCX_TLS=tcp oshrun -n "$npes" "$build_dir/tests/scaling/lock_messages"
    (($(<out) >= 4 && $(<out) <= 25)) || fail "it should take about 14"
done
