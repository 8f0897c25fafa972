# shellcheck shell=bash
# Three hosts, n1 to n3, made of namespaces. Source this after common.sh, then: use_test_hosts "$@"
# The script itself then runs on a fourth, named head. Each has two devices: launchers talk over
# `control` (10.1.0.x) and PEs over `data` (10.2.0.x), where x is 1 to 3, or 4 for head.
: "${source_dir:?}" "${script:?}"

test_hosts=(n1 n2 n3)
host_agent=$source_dir/tests/support/host_agent.sh

agent_options=(--mca plm_rsh_agent "$host_agent" --mca plm_rsh_no_tree_spawn 1
    --mca oob_tcp_if_include control)
# The caller appends, say, --host n1:2,n2:1 program.
on_hosts=(oshrun --launcher mpirun "${agent_options[@]/#/--launcher-arg=}")
mpirun_on_hosts=(mpirun --allow-run-as-root --bind-to none -x UCX_NET_DEVICES "${agent_options[@]}")
export on_hosts mpirun_on_hosts

# Starts the script again, with the given arguments, where the hosts exist. They vanish when it
# ends, and so do its processes, which have a namespace too.
use_test_hosts() {
    PATH=$PATH:/usr/sbin:/sbin
    if [[ -n ${has_test_hosts-} ]]; then
        make_test_hosts
        return
    fi

    local refusal isolated=(unshare --net --mount --uts --pid --mount-proc --kill-child)
    ((EUID == 0)) || isolated+=(--map-root-user)
    command -v ip >/dev/null || skip "ip, of iproute2, is not installed"
    [[ $(mpirun --version 2>&1) == *'Open MPI'* ]] || skip "Open MPI's mpirun is not installed"
    refusal=$("${isolated[@]}" sh -ec 'mount -t sysfs sysfs /sys
        ip link add probe type bridge; ip link add type veth' 2>&1) ||
        skip "this user cannot make hosts out of namespaces: $refusal"
    has_test_hosts=1 "${isolated[@]}" bash "$script" "$@"
    exit
}

# Drops all of a host's data traffic. Its device stays up, so nobody is told.
cut_link() {
    ip link set "data-$1" nomaster
}

mend_link() {
    ip link set "data-$1" master data
}

# The commands for ip that set up the devices of host number $1.
device_commands() {
    local peer
    echo "link set lo up
        address add 10.1.0.$1/24 dev control
        address add 10.2.0.$1/24 dev data
        link set control up
        link set data address 02:00:00:00:00:0$1 up"
    # With fixed neighbours, a cut link does not show itself by failing ARP.
    for peer in 1 2 3 4; do
        echo "neighbour add 10.2.0.$peer lladdr 02:00:00:00:00:0$peer dev data nud permanent"
    done
}

make_test_hosts() {
    local host network
    mount -t tmpfs tmpfs /run
    mount -t sysfs sysfs /sys # The old one lists the real machine's devices.
    hostname head
    printf '%s\n' '127.0.0.1 localhost' '10.1.0.4 head' >/run/hosts
    ip link add control type bridge
    ip link add data type bridge
    device_commands 4 | ip -batch -
    for host in "${test_hosts[@]}"; do
        echo "10.1.0.${host#n} $host" >>/run/hosts
        ip netns add "$host"
        for network in control data; do
            ip link add "$network-$host" up master "$network" type veth \
                peer name "$network" netns "$host"
        done
        device_commands "${host#n}" | ip -netns "$host" -batch -
    done
    mount --bind /run/hosts /etc/hosts
    # Launchers name their files by host and process id, which are the same in every test.
    export TMPDIR=/run/tmp UCX_NET_DEVICES=data
    mkdir "$TMPDIR"
}
