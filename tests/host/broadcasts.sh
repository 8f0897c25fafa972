#!/usr/bin/env bash
# Across nodes a broadcast's root need not wait, and yet every mismatch is caught.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

need_ucx
program=$build_dir/tests/host/broadcasts
export HALYARD_PES_PER_NODE=1

succeeds oshrun -n 4 "$program" root_goes_on
[[ $test_flags == *-fsanitize* ]] || succeeds oshrun -n 2 "$program" root_is_held_back

is_caught() {
    HALYARD_PES_PER_NODE=$1 expect_status 1 oshrun -n "$2" "$program" "$3" "$4"
    expect_one_message 'PE . (broadcasts|is in a barrier).*, but PE . (broadcasts|is in a barrier)'
}

# Of five leaders, the first two are a pair, and the others have the ranks 1 to 3.
for case in other_root own_root no_root other_size one_in_a_barrier one_not_in_a_barrier; do
    for odd_one in 0 1 2 3 4; do aside is_caught 1 5 "$case" "$odd_one"; done
    aside is_caught 2 4 "$case" 3
done
await_asides
