#!/usr/bin/env bash
# mlockall does not make the heaps' whole reservations resident.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

export CUDA_VISIBLE_DEVICES=
[[ $test_flags != *-fsanitize* ]] || skip "a sanitizer ignores mlockall"
((EUID == 0)) || [[ $(ulimit -l) == unlimited ]] || skip "this user may lock too little memory"

# The limit keeps a failure from taking the machine's memory.
ulimit -v 2000000
succeeds oshrun -n 2 "$build_dir/tests/process/locked_memory"
succeeds oshrun -n 2 "$build_dir/tests/process/locked_memory" before
