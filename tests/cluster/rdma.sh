#!/usr/bin/env bash
# Jobs over verbs, on Soft-RoCE. It runs a part, or with TEST_RDMA=all the host suite too.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"
# shellcheck source=tests/support/rdma.sh
. "$source_dir/tests/support/rdma.sh"

need_ucx
use_rdma_guest "$@"
export HALYARD_PES_PER_NODE=1 TEST_SECONDS=${TEST_SECONDS:-600}
tests=$build_dir/tests/host
verbs=$build_dir/tests/cluster/verbs

# The device counts its packets, and the two-sided sends among them, which the target's CPU takes.
# A put is two packets with its ack, and so is the read that a quiet adds.
uses_the_nic() {
    succeeds oshrun -n 2 -x SHMEM_DEBUG=1 "$verbs" small_operations read_only sparse forks
    expect_in err 'connected to PE 1 on guest over rc_verbs/rxe0'
    awk '/^(put|get|quiet) / && $2 >= ($1 == "quiet" ? 400 : 100) && $3 <= 5 {good++}
        END {exit good != 3}' out || fail "small operations should be the NIC's own"
}

# with_limit KIB COMMAND...: root would be exempt from the limit.
# shellcheck disable=SC2016
with_limit=(setpriv --bounding-set -ipc_lock bash -c 'ulimit -l "$0" && exec "$@"')

has_a_low_limit() {
    succeeds "${with_limit[@]}" 262144 oshrun -n 2 "$verbs" exceeds_limit
    expect_one_message 'the NIC cannot reach the rest .*locked memory is 262144 KiB; .*ulimit -l'
    expect_status 1 "${with_limit[@]}" 8192 oshrun -n 2 "$build_dir/examples/hello"
    expect_one_message 'shmem_init: .*locked memory is 8192 KiB; .*ulimit -l'
    expect_status 1 "${with_limit[@]}" 8192 oshrun -n 2 -x UCX_TLS=rc "$build_dir/examples/hello"
    expect_one_message 'shmem_init: .*locked memory is 8192 KiB; .*ulimit -l'
}

# With a shell in between, the launcher does not see the PE die.
loses_a_pe() {
    # shellcheck disable=SC2016
    expect_status 1 oshrun -n 2 -x HALYARD_NETWORK_TIMEOUT=10 bash -c \
        '"$0" talks | { read -r _ process && kill -KILL "$process" && sleep 100; }' "$tests/network"
    expect_in err 'no connection to PE 1 on guest|PE 1 on guest does not answer'
}

# Two Soft-RoCE devices of one host cannot reach each other, so rails stand in for several NICs.
has_several_rails() {
    succeeds oshrun -n 2 -x UCX_MAX_RMA_RAILS=2 "$verbs" small_operations read_only
    expect_one_message 'the path to PE 1 on guest is slow: .*several NICs or rails; .*UCX_NET_DEVICES'
    expect_in out '^put [0-9]+ [12][0-9][0-9]$'
    expect_in out '^get [0-9]+ [0-5]$'
}

regardless uses_the_nic
regardless has_a_low_limit
for test in rma atomics signals forests; do
    regardless succeeds oshrun -n 2 "$tests/$test" host
done
regardless succeeds oshrun -n 2 oshtest --time 3

if [[ ${TEST_RDMA-} == all ]]; then
    for test in strided waits threads staging barriers exchanges heap graph_collectives; do
        regardless succeeds oshrun -n 2 "$tests/$test" host
    done
    for test in locks random reductions large_collectives buffers; do
        regardless succeeds oshrun -n 3 "$tests/$test" host
    done
    for test in rma atomics signals statics; do
        regardless succeeds env HALYARD_PES_PER_NODE=2 oshrun -n 3 "$tests/$test" static
    done
    for case in keeps_order heap_grows takes_turns target_computes arrives_unasked barrier_completes_contexts; do
        regardless succeeds oshrun -n 2 "$tests/network" "$case"
    done
    regardless succeeds env HALYARD_PES_PER_NODE=2 oshrun -n 3 "$tests/network" atomics_race
    regardless loses_a_pe
    # UCX 1.13 has only one rail for RMA.
    [[ $(oshinfo) =~ Found\ +UCX\ 1\.13 ]] || regardless has_several_rails
fi
tally
