#!/usr/bin/env bash
# A program that a PE starts is a job of its own, while wrappers still lead to the PE.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

export CUDA_VISIBLE_DEVICES=
ln -s "$build_dir/tests/process/child_programs" steps
child='./steps init finalize'
pes=$'0 of 2\n1 of 2'
ones=$'0 of 1\n0 of 1\n'

starts_children() {
    succeeds "$@" ./steps "$child" init "$child" finalize "./steps '$child'"
    expect_sorted_output "$ones$ones$ones$pes"
    [[ ! -s err ]] || fail "there should be no message"
    succeeds "$@" ./steps init "oshrun -n 3 $child" finalize
    expect_sorted_output $'0 of 2\n0 of 3\n0 of 3\n1 of 2\n1 of 3\n1 of 3\n2 of 3\n2 of 3'
}
starts_children oshrun -n 2

# As under srun, whose task count would otherwise make the child refuse to start.
succeeds oshrun -n 2 env SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=2 ./steps init "$child" finalize
expect_sorted_output "$ones$pes"

succeeds oshrun -n 2 ./steps exec ./steps init finalize
expect_sorted_output "$pes"
succeeds oshrun -n 2 ./steps exec sh -c "env $child; true"
expect_sorted_output "$pes"

# PMIx fails a fence that overlaps another PE's disconnection, so the script waits for that. Across
# nodes the second program would be given the first one's addresses.
succeeds env -u HALYARD_PES_PER_NODE oshrun -n 2 sh -c "$child && touch ended\$PMIX_RANK &&
    until [ -e ended0 ] && [ -e ended1 ]; do sleep 0.02; done && sleep 0.2 && $child"
expect_sorted_output $'0 of 2\n0 of 2\n1 of 2\n1 of 2'

# A sanitized library cannot be preloaded into a shell.
if [[ $test_flags != *-fsanitize* ]]; then
    succeeds oshrun -n 2 env LD_PRELOAD="$build_dir/.libs/libhalyard.so" sh -c "./steps '$child' init finalize; true"
    expect_sorted_output "$ones$pes"
fi

# A job that a PE starts chooses its own number of CUDA connections, but keeps the user's.
inner=(oshrun -n 1 printenv CUDA_DEVICE_MAX_CONNECTIONS)
succeeds env CUDA_DEVICE_MAX_CONNECTIONS=4 HALYARD_CONNECTIONS=4 "${inner[@]}"
expect_sorted_output 32
succeeds env CUDA_DEVICE_MAX_CONNECTIONS=4 oshrun -n 1 "${inner[@]}"
expect_sorted_output 4

need_open_mpi
starts_children "${mpirun[@]}" -n 2
