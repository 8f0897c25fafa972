# shellcheck shell=bash
# A host with an RDMA device: Soft-RoCE in an emulated guest, which has no link to the outside and
# sees this machine's files read-only. Source this after common.sh, then: use_rdma_guest "$@"
# TEST_KERNEL_ROOT is a folder with Debian's kernel in boot and lib/modules, by default /.
: "${source_dir:?}" "${script:?}" "${scratch:?}"

rdma_counters=/sys/class/infiniband/rxe0/ports/1/hw_counters
export rdma_counters

# Starts the script again in the guest, with the given arguments.
use_rdma_guest() {
    PATH=$PATH:/usr/sbin:/sbin
    if [[ -n ${is_in_rdma_guest-} ]]; then
        make_rdma_device
        return
    fi

    local tool root=${TEST_KERNEL_ROOT-} drivers
    [[ $(uname -m) == x86_64 ]] || skip "the guest needs an x86-64 build"
    [[ ${test_flags-} != *-fsanitize* ]] || skip "sanitizers clash with UCX's memory hooks"
    for tool in qemu-system-x86_64 busybox cpio depmod rdma; do
        command -v "$tool" >/dev/null ||
            skip "$tool is not installed; the guest needs qemu-system-x86, busybox-static, cpio, kmod and iproute2"
    done
    [[ -e /etc/libibverbs.d/rxe.driver ]] || skip "ibverbs-providers is not installed"
    drivers=("$root"/lib/modules/*/kernel/drivers/infiniband/sw/rxe/rdma_rxe.ko)
    [[ -e ${drivers[-1]} ]] || skip "no kernel with rdma_rxe is installed; see TEST_KERNEL_ROOT"

    local modules=${drivers[-1]%/kernel/drivers/*}
    make_initramfs "$modules" "$@"
    timeout -k 5 "${TEST_GUEST_SECONDS:-3600}" qemu-system-x86_64 -accel tcg -cpu max -smp 2 -m 3G \
        -nic none -nodefaults -display none -no-reboot -serial stdio \
        -kernel "$root/boot/vmlinuz-${modules##*/}" -initrd initramfs \
        -append 'console=ttyS0 loglevel=1 panic=-1 mitigations=off' \
        -virtfs local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap </dev/null |
        sed -u 's/\r$//' | tee console
    expect_in console '^the guest ends with status [0-9]+$'
    exit "$(sed -n 's/^the guest ends with status //p' console)"
}

# make_initramfs MODULES ARGUMENTS...
make_initramfs() {
    local version=${1##*/} variable variables=(is_in_rdma_guest=1 TMPDIR=/run)
    mkdir -p guest/{bin,host} "all/lib/modules/$version"
    cp "$(command -v busybox)" guest/bin

    # An unpacked kernel package has no list of dependencies yet.
    ln -s "$1"/{kernel,modules.order,modules.builtin*} "all/lib/modules/$version"
    depmod -b all "$version"
    modprobe -d all -S "$version" --show-depends -a virtio_pci 9pnet_virtio 9p dummy crc32_generic \
        rdma_rxe | awk '$1 == "insmod" && !seen[$2]++ {print $2}' >modules
    xargs -a modules cp -t guest

    for variable in source_dir build_dir built_with_{cuda,ucx} test_flags PATH LD_LIBRARY_PATH "${!TEST_@}"; do
        [[ ! -v $variable ]] || variables+=("$variable=${!variable}")
    done
    printf '%q ' exec env -i "${variables[@]}" bash "$script" "${@:2}" >guest/command
    cat >guest/init <<END
#!/bin/busybox sh
/bin/busybox --install -s /bin
for module in $(xargs -a modules basename -a | xargs); do insmod /\$module; done
mount -t 9p -o ro,trans=virtio,cache=loose,msize=512000 host /host
mount -t proc proc /host/proc
mount -t sysfs sysfs /host/sys
mount -t devtmpfs devtmpfs /host/dev
mount -t tmpfs tmpfs /host/run
mkdir /host/dev/shm
ln -s /proc/self/fd /host/dev/fd
hostname guest
chroot /host /bin/bash -c "\$(cat /command)"
echo "the guest ends with status \$?"
reboot -f
END
    chmod +x guest/init
    (cd guest && find . | cpio --quiet -o -H newc) >initramfs
}

make_rdma_device() {
    ip -batch - <<<'link set lo up
        address add 192.0.2.1/24 dev dummy0
        link set dummy0 mtu 4200 up'
    rdma link add rxe0 type rxe netdev dummy0
    ulimit -l unlimited
    # UCX 1.13 needs the last two for a device that talks to itself.
    export UCX_NET_DEVICES=rxe0:1 UCX_IB_GID_INDEX=1 UCX_UD_VERBS_ETH_DGID_CHECK=n
}
