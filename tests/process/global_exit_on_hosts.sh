#!/usr/bin/env bash
# mpirun learns of a shmem_global_exit only when the PEs of all hosts have finished.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"
# shellcheck source=tests/support/hosts.sh
. "$source_dir/tests/support/hosts.sh"

need_ucx
need_open_mpi
use_test_hosts "$@"
job=("${mpirun_on_hosts[@]}" --host 'n1:1,n2:1,n3:2' "$build_dir/tests/process/global_exit")

expect_status 7 "${job[@]}" slow 7
[[ $(cat line.[0-3] | grep -c '^buffered$') == 4 ]] || fail "a PE's buffer was lost"
expect_in saved.1 saved
! grep -q '^halyard' err || fail "a global exit is no error"
