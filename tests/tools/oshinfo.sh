#!/usr/bin/env bash
# oshinfo reports the build, the machine and the settings, and SHMEM_DEBUG a job's placement and paths.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

unset HALYARD_PES_PER_NODE
export CUDA_VISIBLE_DEVICES=
hello=$build_dir/examples/hello

succeeds env HALYARD_SIMD=portable SMA_SYMMETRIC_SIZE=3G oshinfo
[[ ! -s err ]] || fail "there should be no message"
expect_in out "^Halyard $(oshrun --version | sed 's/.* //') .OpenSHMEM 1.6"
expect_in out "For +$(uname -m)"
expect_in out 'SIMD +portable$'
expect_in out '^SHMEM_SYMMETRIC_SIZE=SIZE .default: grows on demand; now 3G'
if $built_with_cuda; then
    expect_in out 'Built with +CUDA [0-9.]+, for( (sm|compute)_[0-9a-z]+)+$'
    expect_in out 'Found +no GPU: '
else
    expect_in out 'no CUDA; configure'
fi

# Each default is the manual's.
sed -n 's/^\([A-Z_]*\)=.* (default: \(.*\); now .*/\1 \2/p' out >defaults
(($(wc -l <defaults) > 20)) || fail "settings are missing"
while read -r name default; do
    grep "^|[^|]*\`$name\`" "$source_dir/docs/settings.md" | cut -d '|' -f 4 | tr -d '`' |
        grep -qE "^ ${default}[ ,]" || fail "the manual has another default for $name than $default"
done <defaults

expect_status 1 env HALYARD_BARRIER=round HALYARD_GPU_SCOPE=far HALYARD_TIMOUT=1 oshinfo
expect_in err '^halyard: oshinfo: HALYARD_BARRIER="round" is not a choice'
expect_in err 'HALYARD_TIMOUT is not a setting'
expect_in out '^HALYARD_BARRIER=.*now round'
expect_status 1 env HALYARD_SIMD=wide oshinfo
expect_in out 'SIMD +[a-z0-9]+$'
expect_status 1 env HALYARD_COPY_TO_GPU=junk oshinfo
expect_status 2 oshinfo --all
expect_one_message 'unknown argument --all; see oshinfo --help'
expect_status 1 sh -c 'oshinfo >/dev/full'
expect_one_message 'cannot write to standard output'

cpu=$(sed -n 's/^Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status)
succeeds taskset -c "$cpu" oshrun -n 3 -x SHMEM_DEBUG=1 "$hello"
expect_in err "PE 1: shmem_init: runs on .*, on processors $cpu of [0-9]+, which it shares with 2 other PEs"
expect_in err 'PE 1: shmem_init: to the host memory of PEs 0,2: loads and stores, because the node is the same'

if ! $built_with_ucx; then
    succeeds oshinfo
    expect_in out 'no UCX'
    exit
fi
succeeds env UCX_TLS=tcp UCX_NET_DEVICES=lo oshinfo
expect_in out 'Transports +tcp/lo$'
succeeds env UCX_TLS=no_such_transport oshinfo
expect_in out 'Transports +none: cannot start UCX: .*check UCX_TLS'
expect_in out '^SHMEM_DEBUG='

succeeds oshrun -n 5 -x SHMEM_DEBUG=1 -x HALYARD_PES_PER_NODE=2 "$hello"
expect_in err 'PE 2: .* of PE 3: loads and stores'
expect_in err 'PE 2: .* of PEs 0-1,4: the network, because HALYARD_PES_PER_NODE'
expect_in err 'PE 2: .*connected to PE 0 on .* over tcp/lo.*together, because that is TCP'
