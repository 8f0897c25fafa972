#!/usr/bin/env bash
# However one PE ends, the job ends, with the right status and its output.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

program=$build_dir/tests/host/termination

expect_status 7 oshrun -n 3 "$program" global_exit
expect_sorted_output $'PE 0 was here\nPE 1 was here\nPE 2 was here\nexit handler ran\nunfinished line'
[[ ! -s err ]] || fail "a global exit is no error"
succeeds oshrun -n 3 "$program" global_exit_0

expect_status 137 oshrun -n 3 "$program" killed
expect_one_message "^halyard: oshrun: PE 2 was killed by signal 9 \(Killed\) on $HOSTNAME"
expect_in out 'PE 1 was here'
expect_in out 'unfinished line'
ulimit -c 0
expect_status 139 oshrun -n 3 "$program" crashes
expect_one_message "^halyard: oshrun: PE 2 was killed by signal 11 .* on $HOSTNAME"
expect_status 3 oshrun -n 3 "$program" fails
expect_one_message 'PE 2 exited with status 3 before shmem_finalize'
expect_status 1 oshrun -n 3 "$program" vanishes
expect_one_message 'PE 2 exited with status 0 before shmem_finalize'
expect_status 1 oshrun -n 2 "$program" returns
expect_one_message "PE 1 on $HOSTNAME exited without shmem_finalize"

succeeds oshrun -n 3 "$program" all_return
expect_status 5 oshrun -n 3 "$program" after_finalize
[[ $(grep -c finished out) == 3 ]] || fail "PEs that have finalized should be left to finish"

# shellcheck disable=SC2016
expect_status 1 oshrun -n 2 sh -c '[ "$PMIX_RANK" = 1 ] || exec "$0" all_return' "$program"
expect_in err 'PE 1 exited without calling shmem_init'
