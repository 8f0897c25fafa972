#!/usr/bin/env bash
# Jobs under a real Slurm with two nodes.
# shellcheck disable=SC2016 # The PEs' shells expand these variables.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"
# shellcheck source=tests/support/hosts.sh
. "$source_dir/tests/support/hosts.sh"
# shellcheck source=tests/support/slurm.sh
. "$source_dir/tests/support/slurm.sh"

need_ucx
use_slurm "$@"
unset HALYARD_PES_PER_NODE
export CUDA_VISIBLE_DEVICES='' TEST_BLOCKS_OF=2
tests=$build_dir/tests/host
where=(sh -c 'echo "$PMIX_RANK $(hostname)"')

# Slurm takes seconds to start a job that had to wait for the one before, so most are steps.
if [[ -z ${SLURM_JOB_ID-} ]]; then
    succeeds srun --mpi=pmix -N 2 --ntasks-per-node=2 "$tests/rma" host
    eventually are_nodes_idle
    TEST_SECONDS=300 succeeds salloc -N 2 --ntasks-per-node=2 bash "$script"
    exit
fi

succeeds oshrun "${where[@]}"
expect_sorted_output $'0 n1\n1 n1\n2 n2\n3 n2'
succeeds oshrun -n 2 --tag-output "${where[@]}"
expect_sorted_output $'0: 0 n1\n1: 1 n2'
succeeds oshrun --host n2:2 "${where[@]}"
expect_sorted_output $'0 n2\n1 n2'
succeeds env SLURM_TRES_PER_TASK=gres:gpu:0 oshrun "$build_dir/examples/hello"

# In a step, the job stays on that step's node.
succeeds srun -N 1 -n 1 --ntasks-per-node=1 -w n2 oshrun -n 2 "${where[@]}"
expect_sorted_output $'0 n2\n1 n2'

succeeds srun --mpi=pmix oshtest --time 1
expect_in out '^CPU +host +remote +8 .* right$'
for test in reductions lifecycle; do
    succeeds oshrun "$tests/$test" host
done
succeeds env -u TEST_BLOCKS_OF TEST_TURNS_OF=2 srun --mpi=pmix -m cyclic "$tests/atomics" host

for launcher in 'srun --mpi=pmix' oshrun; do
    read -ra launch <<<"$launcher"
    for status in 0 7; do
        rm -f line.* saved.*
        expect_status "$status" "${launch[@]}" "$build_dir/tests/process/global_exit" all "$status"
        [[ $(cat line.? saved.? | xargs) == 'buffered buffered buffered buffered saved saved saved saved' ]] ||
            fail "a PE's exit was cut short"
        ! grep -q '^halyard' err || fail "a global exit is no error"
    done
done
succeeds oshrun "$build_dir/tests/process/global_exit" one 0
! grep -q Killed err || fail "the PEs should leave by themselves"

expect_status 1 oshrun "$tests/misuse" pe_too_high
[[ $(grep -c '^halyard:' err) == 1 ]] || fail "there should be one message"
# srun ends the others with SIGTERM, and gives the highest status.
expect_harm 143 10 'kill -KILL' oshrun "$tests/network" talks
expect_in err 'n2: task 3: Killed'
expect_status 1 srun --mpi=none "$build_dir/examples/hello"
expect_in err 'offers no PMIx; .*srun --mpi=pmix'
