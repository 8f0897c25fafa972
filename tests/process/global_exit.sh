#!/usr/bin/env bash
# After shmem_global_exit the callers' exit handlers finish, and all PEs' files are complete.
# shellcheck disable=SC2016 # The PEs' shells expand these variables.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

export CUDA_VISIBLE_DEVICES=
program=$build_dir/tests/process/global_exit

# ends STATUS SAVERS MESSAGE COMMAND...: an empty MESSAGE stands for none of Halyard's.
ends() {
    expect_status "$1" "${@:4}"
    [[ $(cat line.[0-3] | grep -c '^buffered$') == 4 ]] || fail "a PE's buffer was lost"
    [[ $(grep -l '^saved$' saved.* | cut -c7- | xargs) == "$2" ]] || fail "PEs $2 should have saved"
    if [[ $3 ]]; then expect_one_message "$3"; else ! grep -q '^halyard' err || fail "that is no error"; fi
}

is_stuck() {
    expect_status "$1" "${@:2}"
    [[ $(grep -c '^halyard.*PE 2 on .* did not flush its output' err) == 1 ]] || fail "PE 2 should be named"
    expect_in saved.1 saved
}

handles_sigterm() {
    ends 0 1 '' env -u HALYARD_PES_PER_NODE oshrun -n 4 "$program" sigterm 0
    expect_sorted_output $'SIGTERM\nSIGTERM'
}

flushes_after_a_crash() {
    expect_status 137 oshrun -n 4 "$program" crashes 0
    [[ $(cat line.[023] | grep -c '^buffered$') == 3 ]] || fail "a PE's buffer was lost"
}

warns_of_finalized_pes() {
    succeeds oshrun -n 2 "$program" finalized 0
    expect_one_message 'PE 0 was not in the job .* ended without a flush'
}

# Without HALYARD_JOB the PEs cannot see oshrun, and treat it as any PMIx launcher.
as_other=(oshrun -n 4 env -u HALYARD_JOB)

# The slow ones run together.
aside is_stuck 1 oshrun -n 4 "$program" stuck 0
aside is_stuck 1 "${as_other[@]}" "$program" stuck 0
aside ends 7 1 'PE 1: .*exit handlers have written nothing for 5 s' oshrun -n 4 "$program" handler_hangs 7
aside is_stuck 7 oshrun -n 4 "$program" stuck 7
aside ends 7 1 '' "${as_other[@]}" "$program" slow 7
aside ends 0 1 '' oshrun -n 4 sh -c '"$0" slow 0; exec sleep 50' "$program"

aside ends 3 '0 1 2 3' '' oshrun -n 4 "$program" all 3
aside ends 0 1 'an exit handler waits in the library' oshrun -n 4 "$program" handler_waits 0
aside ends 0 1 '' oshrun -n 4 "$program" piped 0
aside expect_status 9 oshrun -n 4 "$program" handler_fails 0
aside handles_sigterm
aside flushes_after_a_crash
aside warns_of_finalized_pes
await_asides
