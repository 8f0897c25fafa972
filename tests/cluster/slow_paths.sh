#!/usr/bin/env bash
# A job that runs far more slowly than its hosts allow says so once, and runs on.
# shellcheck disable=SC2016 # The PEs' shells expand these variables.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"
# shellcheck source=tests/support/hosts.sh
. "$source_dir/tests/support/hosts.sh"

need_ucx
need_open_mpi
use_test_hosts "$@"
unset HALYARD_PES_PER_NODE UCX_NET_DEVICES
export CUDA_VISIBLE_DEVICES=
hello=$build_dir/examples/hello

# Linux's description of two InfiniBand ports, which UCX does not find.
mkdir -p class dev/{infiniband,shm}
for device in mlx5_0 mlx5_1; do
    port=class/infiniband/$device/ports/1
    mkdir -p "$port/gids"
    echo '4: ACTIVE' >"$port/state"
    echo InfiniBand >"$port/link_layer"
    echo '400 Gb/sec (4X NDR)' >"$port/rate"
    echo 0x1 >"$port/sm_lid"
    echo "fe80:0000:0000:0000:0000:0000:0000:000${device#*_}" >"$port/gids/0"
done
touch dev/{null,urandom}
cat >with_ports <<'END'
#!/bin/sh -e
cp -a class "class.$$"
cp -a /sys/class/net "class.$$"
mount --bind "class.$$" /sys/class
for node in null urandom; do mount --bind "/dev/$node" "dev/$node"; done
mount --rbind dev /dev
exec "$@"
END
chmod +x with_ports
job=("${on_hosts[@]}" --host 'n1:2,n2:2' unshare --mount ./with_ports)

succeeds "${job[@]}" "$hello"
expect_one_message 'PE 0: shmem_init: the path to PE . on n2 is slow: TCP, although this host has an RDMA device; .*ibv_devinfo'
succeeds "${job[@]}" setpriv --bounding-set -ipc_lock sh -c 'ulimit -l 64 && exec "$0"' "$hello"
expect_one_message 'is slow: TCP, because the limit on locked memory is 64 KiB; .*ulimit -l'

succeeds "${job[@]}" "$build_dir/bin/oshtest" --time 0
expect_in out '^Slow: PE 0 to PE 2, and 3 more pairs: host memory is reached by TCP, although .*ibv_devinfo'

# Each PE of a host gives UCX a port of its own.
succeeds "${job[@]}" env SHMEM_DEBUG=1 "$hello"
for pe in 0 1 2 3; do
    expect_in err "PE $pe: .*takes the RDMA port mlx5_$((pe % 2)):1"
done

# Whoever has asked for TCP, also in UCX's own file, is not told.
mkdir settings
echo UCX_TLS=tcp >settings/ucx.conf
for setting in UCX_NET_DEVICES=data "UCX_CONFIG_DIR=$scratch/settings"; do
    succeeds "${job[@]}" env "$setting" "$hello"
    [[ ! -s err ]] || fail "nothing should be said"
done
echo UCX_TLS=no_such_transport >settings/ucx.conf
expect_status 1 "${on_hosts[@]}" --host n1,n2 -x "UCX_CONFIG_DIR=$scratch/settings" "$hello"
expect_in err 'cannot start UCX'

printf 'rank %s slot=0:*\n' 0=n1 1=n2 2=n1 3=n2 4=n3 5=n1 >ranks
succeeds "${mpirun_on_hosts[@]/#UCX_NET_DEVICES/PATH}" --host n1:3,n2:2,n3:1 --rankfile ranks "$hello"
expect_one_message 'PE 0: shmem_init: the path to PE 5 is slow: .*place PEs in blocks'
