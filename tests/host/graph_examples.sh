#!/usr/bin/env bash
# The graph examples, with the background thread and without.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

examples=$build_dir/examples/graph
[[ -x $examples/inflate ]] || skip "built without zlib"
seq 300000 >numbers
gzip -k numbers
gzip </dev/null >empty.gz

for progress in thread caller; do
    export HALYARD_GRAPH_PROGRESS=$progress
    for npes in 1 2 5; do
        rm -f state
        for example in halos receive 'inflate numbers.gz' 'checkpoint state' steps; do
            read -ra words <<<"$example"
            succeeds oshrun -n "$npes" "$examples/${words[0]}" "${words[@]:1}"
            expect_in out "on $npes PEs: right"
        done
        (($(wc -c <state) == 8 + npes * 8 * 65536)) || fail "the checkpoint has the wrong size"
    done
done
succeeds oshrun -n 3 "$examples/inflate" numbers.gz
expect_in out "^$(wc -c <numbers) inflated bytes"
succeeds oshrun -n 3 "$examples/inflate" empty.gz
expect_in out '^0 inflated bytes on 3 PEs: right'
expect_status 1 oshrun -n 3 "$examples/inflate" numbers
expect_one_message 'PE 0: shmemx_graph_call: node 5 \(is it gzip\?\) in launch 1: the callback returned 1'

# The picture in the manual is this one.
succeeds oshrun -n 2 "$examples/halos" halos.dot
diff <(sed 's/0x[0-9a-f]*//' halos.dot) <(sed 's/0x[0-9a-f]*//' "$source_dir/docs/halos.dot")
! command -v dot >/dev/null || succeeds dot -Tsvg halos.dot

# The benchmark counts allocations, which it cannot beside a sanitizer.
[[ $test_flags != *-fsanitize* ]] || exit 0
for progress in thread caller; do
    HALYARD_GRAPH_PROGRESS=$progress succeeds "$build_dir/bench/graph" relaunch
    [[ $(grep -c '\.[0-9] *0$' out) == 5 ]] || fail "a relaunch allocates"
done

# Ready puts share a round trip, where a chain needs one for each.
$built_with_ucx || exit 0
unset HALYARD_GRAPH_PROGRESS
HALYARD_PES_PER_NODE=1 succeeds oshrun -n 2 "$build_dir/bench/graph" relaunch
awk '/^independent/ {ready = $(NF - 1)} /^chain of 8/ {chain = $(NF - 1)} END {exit !(chain > 4 * ready)}' out ||
    fail "independent puts are not much quicker than a chain"
