#!/usr/bin/env bash
# Several nodes on this machine, over TCP on loopback.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

need_ucx
program=$build_dir/tests/host/network
export HALYARD_PES_PER_NODE=1

# Off is what RDMA hardware gets: each small put and get is UCX's own.
for batching in auto off; do
    export HALYARD_BATCHING=$batching
    for case in target_computes arrives_unasked never_blocks keeps_order heap_grows takes_turns \
        barrier_completes_contexts leaves_contexts_alone; do
        succeeds oshrun -n 3 "$program" "$case"
    done
    for test in rma strided atomics signals threads random staging; do
        succeeds oshrun -n 3 "$build_dir/tests/host/$test" host
    done
done
unset HALYARD_BATCHING
succeeds oshrun -n 2 "$program" holds_back
# Hosts with an RDMA device get UCX's memory hooks, which a sanitizer's own would clash with.
if [[ $test_flags != *-fsanitize* ]]; then
    succeeds oshrun -n 2 --bind-to none -x UCX_MEM_EVENTS=y "$build_dir/tests/host/local_operands" host
    succeeds oshrun -n 2 -x UCX_MEM_EVENTS=y "$build_dir/tests/host/statics" static
fi
succeeds env HALYARD_PES_PER_NODE=2 oshrun -n 4 "$program" atomics_race
for npes in 3 6 7; do
    succeeds oshrun -n "$npes" "$build_dir/tests/host/large_collectives" host
done
succeeds env HALYARD_PES_PER_NODE=3 oshrun -n 7 "$build_dir/tests/host/large_collectives" static

# A PE connects only to those that it talks to.
succeeds env SHMEM_DEBUG=1 oshrun -n 8 "$build_dir/examples/hello"
expect_in err 'PE 7: .*connected to PE 6 .*small operations travel together'
(($(grep -c 'PE 7: .*connected to' err) <= 4)) || fail "PE 7 made needless connections"
expect_status 1 oshrun -n 8 "$program" runs_out
expect_one_message 'PE 7: shmem_long_g: cannot connect to PE .* descriptors have run out; .*ulimit -n'

ends_cleanly() {
    expect_status 1 oshrun -n 8 "$program" ends_at_first_contact
    expect_one_message 'PE 7: shmem_long_p: PE 8 is out of range'
}
for _ in {1..6}; do aside ends_cleanly; done

# A job of one node does without UCX.
succeeds env HALYARD_PES_PER_NODE=0 SHMEM_DEBUG=1 oshrun -n 2 "$build_dir/examples/hello"
! grep -q UCX err || fail "UCX was loaded"
expect_status 1 env UCX_NET_DEVICES=no_such_device oshrun -n 3 "$build_dir/examples/hello"
expect_one_message '(shmem_init|the network): .*; .*check .*UCX_NET_DEVICES'
expect_status 1 env HALYARD_PES_PER_NODE=two "$build_dir/examples/hello"
expect_one_message 'HALYARD_PES_PER_NODE="two" is not a whole number; write'

harmed() {
    expect_harm "$1" "$2" "kill -$3" env HALYARD_NETWORK_TIMEOUT=2 oshrun -n 3 "$program" "$4"
    expect_one_message "$5"
}
fails_a_request() {
    expect_status 1 env HALYARD_NETWORK_TIMEOUT=4 oshrun -n 2 "$build_dir/tests/host/failed_request"
    expect_one_message 'PE 0: .*cannot transfer to or from PE 1 on .*: Input/output error; .*UCX_LOG_LEVEL'
}
aside harmed 137 10 KILL talks '^halyard: oshrun: PE 2 was killed'
aside harmed 1 5 STOP talks 'PE 2 on .* does not answer; .*HALYARD_NETWORK_TIMEOUT from 2 seconds'
aside harmed 1 5 STOP waits 'PE 2 on .* does not answer'
aside fails_a_request
aside succeeds env HALYARD_NETWORK_TIMEOUT=2 oshrun -n 2 "$program" is_slow
aside succeeds oshrun -n 2 "$program" stays_idle
await_asides
