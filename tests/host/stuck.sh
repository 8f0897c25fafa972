#!/usr/bin/env bash
# A job that can never go on is ended, one that might is not, and either can say what it waits for.
# shellcheck disable=SC2016 # The PEs' shells expand these variables.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

export CUDA_VISIBLE_DEVICES=
program=$build_dir/tests/host/stuck
seconds='has waited [0-9.]+ s for'
limit=2
[[ $test_flags != *-fsanitize* && -z ${HALYARD_PES_PER_NODE-} ]] || limit=4

shows_every_way() {
    expect_in "$1" "^halyard: PEs 0,8-11: shmem_barrier_all: $seconds PEs 1-7 to join$"
    expect_in "$1" "^halyard: PEs 1-2: shmem_int_wait_until: $seconds the word at host heap \+ 4 to be >= 7; it is -3 \(on PE 1: 0x"
    expect_in "$1" "^halyard: PE 3: shmem_set_lock: $seconds the lock at static data \+ [0-9]+ .*ticket 1, while 0 holds"
    expect_in "$1" '^halyard: PE 4: is in no wait of the library'
    expect_in "$1" '^halyard: PE 5: shmem_long_test: keeps testing for the word at static .* == 1; it is 0'
    expect_in "$1" "^halyard: PE 6: shmem_long_wait_until_any: $seconds any of 3 words, such as \[1\] at .* != 0"
    expect_in "$1" "^halyard: PE 7: shmem_barrier: $seconds PEs 1,3,5 to join"
}

# A report on request leaves the job running.
oshrun -n 12 "$program" every_way >out 2>err &
eventually grep -q '^ready' out
for reports in 1 2; do
    kill -USR1 $!
    eventually awk -v wanted="$reports" '/PE 7:/ { found++ } END { exit found < wanted }' err
done
kill -TERM $!
wait $! || :
cat err
expect_in err '^halyard: oshrun: SIGUSR1 asks for a report'
shows_every_way err

expect_status 124 oshrun -n 12 --timeout "$limit" "$program" every_way
expect_in err "^halyard: oshrun: the job's time is over after $limit\.[0-9] s"
expect_in out unfinished
shows_every_way err

# On a loaded machine one of the waits may happen to be long.
expect_status 124 oshrun -n 5 --timeout "$limit" "$program" slow
expect_in err '^halyard: PE 0: shmem_team_sync: is making progress, and has just made this call$'
expect_in err '^halyard: PEs? (1|2|1-2): shmem_barrier: is making progress'
expect_in err '^halyard: PEs? (3|4|3-4): shmem_long_wait_until: is making progress[a-z, ]*$'
! grep -q computes err || fail "no PE only computes"

expect_status 124 env HALYARD_TIMEOUT="${limit}s" oshrun -n 3 "$program" graph
expect_in err '^halyard: PEs 0-1: shmemx_graph_sync, node 0 in launch 1: .* PE 2 to join'
expect_in err '^halyard: PE 2: shmemx_graph_wait_until, node 0 in launch 1: .* == 9; it is 0'
expect_in err "^halyard: PEs 1-2: shmemx_graph_wait: $seconds a graph"

expect_status 124 oshrun -n 3 --timeout "$limit" "$program" stopped
expect_in err '^halyard: PE 2: is stopped'
expect_in err '^halyard: PEs? 0.*: shmem_finalize: '

expect_status 124 oshrun -n 3 --timeout=1 sh -c '[ "$PMIX_RANK" != 1 ] || exec sleep 50; exec "$0" none' "$program"
expect_in err '^halyard: PEs 0,2: is in shmem_init'
expect_in err '^halyard: PE 1: has not called shmem_init'
succeeds oshrun -n 2 --timeout 1h "$program" none

# With no oshrun, or one whose status table is out of reach, the library keeps the time.
expect_status 124 env HALYARD_TIMEOUT=1 "$program" graph
expect_in err "^halyard: PE 0: HALYARD_TIMEOUT: the job's 1 s are over"
expect_status 124 oshrun -n 12 env -u HALYARD_JOB HALYARD_TIMEOUT="$limit" "$program" every_way
shows_every_way err
[[ $(grep -c 'are over' err) == 1 ]] || fail "one PE should report"
succeeds env HALYARD_TIMEOUT=5m "$build_dir/tests/host/lifecycle" host

is_deserted() {
    local delay
    expect_status 1 oshrun -n 3 "$program" "deserts_$1"
    delay=$(milliseconds_since_leaving)
    echo "the job ended after $delay ms"
    expect_one_message "PE 2 on $HOSTNAME exited without shmem_finalize, while other PEs wait for it; "
    ((delay < limit * 750)) || fail "that is too long"
}
for wait in word lock barrier team listed_team creation active_set forest; do is_deserted "$wait"; done

for way in early early_with_a_thread early_after_start_pes crossed_with_a_thread; do
    aside succeeds oshrun -n 3 "$program" "$way"
done
await_asides
[[ -z $(cat aside-*/err) ]] || fail "those jobs are right, and should get no message"

# Only within a node is it certain that nothing is on its way.
unset HALYARD_PES_PER_NODE
is_deserted barrier_beside_work
is_deserted team_beside_work
expect_status 1 oshrun -n 2 "$program" crossed
expect_one_message 'PE . waits for PE . here, but PE . waits for PE . in shmem_.*, on another team'
expect_in err 'shmem_barrier_all.*shmem_team_sync|shmem_team_sync.*shmem_barrier_all'
expect_status 1 oshrun -n 3 "$program" other_list
expect_one_message 'shmemx_team_create: PE . waits for PE . here, but PE . waits for PE . in shmemx_team_create'
expect_status 1 oshrun -n 2 "$program" other_exchange
expect_one_message 'of a broadcast.*of a reduce|of a reduce.*of a broadcast'

expect_status 124 oshrun -n 3 --timeout $((limit + 5)) "$program" deserts_word_beside_work
expect_in err 'PE 2 on .* exited without shmem_finalize; if PEs that still run wait for it'
expect_in err '^halyard: PE 2: exit without shmem_finalize: .* PEs 0-1 to join'
