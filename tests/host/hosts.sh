#!/usr/bin/env bash
# Jobs on three real hosts, under mpirun.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"
# shellcheck source=tests/support/hosts.sh
. "$source_dir/tests/support/hosts.sh"

need_ucx
need_open_mpi
use_test_hosts "$@"
unset HALYARD_PES_PER_NODE
tests=$build_dir/tests/host
in_blocks=("${on_hosts[@]}" --host 'n1:2,n2:2,n3:1' -x TEST_BLOCKS_OF=2)
in_turns=("${mpirun_on_hosts[@]}" --host 'n1:2,n2:2,n3:1' --map-by node -x TEST_TURNS_OF=3)

for test in rma atomics signals locks barriers exchanges reductions large_collectives lifecycle; do
    succeeds "${in_blocks[@]}" "$tests/$test" host
done
succeeds "${in_blocks[@]}" "$tests/forests" host
succeeds "${in_turns[@]}" "$tests/forests" host
succeeds "${in_blocks[@]}" "$tests/statics" static
succeeds "${in_blocks[@]}" "$tests/network" target_computes
for test in rma strided atomics barriers teams large_collectives; do
    succeeds "${in_turns[@]}" "$tests/$test" static
done

# Over two devices, UCX's puts do overtake each other.
succeeds "${in_blocks[@]}" -x UCX_NET_DEVICES=data,control -x UCX_MAX_RMA_RAILS=2 \
    "$tests/network" keeps_order

# The smallest heap's size holds for all.
# shellcheck disable=SC2016
succeeds "${in_blocks[@]}" sh -c '[ "$(hostname)" != n2 ] || export SHMEM_SYMMETRIC_SIZE=32M
    SHMEM_DEBUG=1 exec "$0"' "$build_dir/examples/hello"
[[ $(grep -c 'host heap of up to 33554432 bytes' err) == 5 ]] || fail "the heaps differ"

expect_status 7 "${in_blocks[@]}" "$tests/termination" global_exit
expect_in out 'unfinished line'
expect_status 1 "${in_blocks[@]}" "$tests/misuse" pe_too_high
[[ $(grep -c '^halyard:' err) == 1 ]] || fail "there should be one message"

# Each host reports on its own PEs.
expect_status 124 "${in_blocks[@]}" -x HALYARD_TIMEOUT=2 "$tests/stuck" graph
[[ $(grep -c 'are over, so it ends; on n[123]:' err) == 3 ]] || fail "there should be three reports"
expect_in err 'PEs 2-3: shmemx_graph_sync.* PEs on other hosts to join'
expect_in err 'PE 4: shmemx_graph_wait_until'

for wait in word team; do
    expect_status 1 "${in_blocks[@]}" "$tests/stuck" "deserts_$wait"
    expect_in err 'PE 4 on n3 exited without shmem_finalize, while other PEs wait'
done
for way in early early_with_a_thread; do succeeds "${in_blocks[@]}" "$tests/stuck" "$way"; done

build_mpi_test with_mpi
for order in mpi_first shmem_first; do
    succeeds "${in_blocks[@]}" -x ASAN_OPTIONS=detect_leaks=0 -x OMPI_MCA_btl_tcp_if_include=data \
        ./with_mpi "$order"
done
build_mpi_test from_mpi
succeeds "${in_blocks[@]}" -x ASAN_OPTIONS=detect_leaks=0 -x OMPI_MCA_btl_tcp_if_include=data ./from_mpi
expect_sorted_output $'2 PEs: ranks add up to 4\n3 PEs: ranks add up to 6'

expect_harm 137 10 'kill -KILL' "${in_blocks[@]}" "$tests/network" talks
expect_in err 'rank 4 .* n3 .*signal 9'

# With a shell in between, the launcher does not see the PE die.
# shellcheck disable=SC2016
expect_harm 1 10 'kill -KILL' "${in_blocks[@]}" sh -c '"$0" waits 2>&1; sleep 30' "$tests/network"
expect_in out 'no connection to PE 4 on n3'

cut_n3() {
    cut_link n3
}
for state in talks waits; do
    expect_harm 1 6 cut_n3 "${in_blocks[@]}" -x HALYARD_NETWORK_TIMEOUT=2 "$tests/network" "$state"
    expect_in err 'PE 4 on n3 does not answer'
    mend_link n3
done
