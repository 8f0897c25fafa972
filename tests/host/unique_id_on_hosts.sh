#!/usr/bin/env bash
# Jobs that start from a unique ID on three real hosts, with no launcher.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"
# shellcheck source=tests/support/hosts.sh
. "$source_dir/tests/support/hosts.sh"

need_ucx
use_test_hosts "$@"

# pe HOST CASE PE NPES [VARIABLES]
pe() {
    "$host_agent" "$1" "UCX_NET_DEVICES=data CUDA_VISIBLE_DEVICES= ${5-} $build_dir/tests/host/unique_id $2 $scratch/id $3 $4"
}

# PE 2 on n1 makes the ID, with these variables.
job() {
    local others=() other
    rm -f id
    pe n1 make 2 4 "${1-}" &
    others+=($!)
    eventually test -s id
    pe n2 join 0 4 &
    others+=($!)
    pe n3 join 3 4 &
    others+=($!)
    pe n2 join 1 4 || fail "PE 1 did not start"
    for other in "${others[@]}"; do wait "$other" || fail "a PE did not start"; done
}

job
job HALYARD_ID_INTERFACE=data

# The ID's first address leads nowhere from the other hosts.
ip link set control-n1 nomaster
job

# With that address alone, each side says what it knows.
rm id
pe n1 make 0 2 'HALYARD_ID_INTERFACE=control HALYARD_NETWORK_TIMEOUT=1' 2>err &
maker=$!
eventually test -s id
! pe n2 join 1 2 2>unreached || fail "PE 1 should fail"
! wait "$maker" || fail "PE 0 should fail"
expect_one_message 'PE 0: shmemx_init_unique_id: PE 1 of 2 did not join'
expect_in unreached 'PE 1: .*cannot reach the process that made the ID, at 10.1.0.1, .*HALYARD_ID_INTERFACE'

# A host that has only IPv6 on an interface.
for host in 1 2 3; do
    ip -netns "n$host" link add link data name six type macvlan mode bridge
    ip -netns "n$host" address add "fd00::$host/64" dev six nodad
    ip -netns "n$host" link set six up
done
job HALYARD_ID_INTERFACE=six
