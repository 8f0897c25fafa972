#!/usr/bin/env bash
# Members whose GPUs make different collective calls get one message, which says what each did.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

need_gpu
program=$build_dir/tests/gpu/mismatches
export CUDA_DEVICE_MAX_CONNECTIONS=4 CUDA_MPS_PIPE_DIRECTORY=$scratch
ints='signed elements of 4 bytes'

# refused WAIT CALL_0 CALL_1 PATTERNS...: either PE may be the one that reports.
refused() {
    local pattern
    expect_status 1 oshrun -n 2 --mps=off -x HALYARD_STREAM_WAIT="$1" "$program" "$2" "$3" </dev/null
    for pattern in "${@:4}"; do
        expect_one_message "^halyard: PE [01]: shmemx_.*$pattern.*; [a-z]"
    done
}

while IFS='|' read -r first second its others; do
    for caller in kernel stream; do
        aside refused kernel "${caller}_$first" "${caller}_$second" "PE 0 $its" "PE 1 $others"
    done
done <<EOF
sum|sum_fewer|sums 4 $ints|sums 3 $ints
sum|max|sums 4 $ints|takes the maximum of 4 $ints
sum|sum_many|sums 4 $ints|sums 1048576 $ints
sum_many|sum_more|sums 1048576 $ints|sums 1048577 $ints
from_0|from_1|broadcasts 16 bytes from root 0|broadcasts 16 bytes from root 1
barrier|sum|is in a barrier|sums 4 $ints
EOF
aside refused memop stream_sum stream_max 'PE 0 sums 4' 'PE 1 takes the maximum of 4'
aside refused memop stream_barrier stream_sum 'PE 0 is in a barrier' "PE 1 sums 4 $ints"
aside refused kernel two_blocks nothing 'another thread, warp or block of this PE is in a collective'
aside refused kernel overflow overflow '16 elements would arrive, 11 of them from PE 1, but dest_nelems is 15'
aside refused kernel absurd_counts absurd_counts 'the counts add up to more than any memory holds'
if ! has_unmapped_peers; then
    aside refused kernel two_streams nothing 'another stream of this PE is in a collective'
    if ! "$build_dir/tests/gpu/misuse" can_address_pageable; then
        for wait in kernel memop; do
            aside refused $wait stream_sum host_sum 'PE 1 passes an array in host memory, but PE 0 passes'
            aside refused $wait stream_barrier host_sum 'PE 0 is in a barrier' "PE 1 sums 4 $ints"
        done
    fi
fi

# Staged collectives compare the whole calls, although their pieces may be alike.
refused_with() {
    export "${1?}"
    refused kernel "${@:2}"
}
settings=(HALYARD_GPU_PEERS=none)
! $built_with_ucx || settings+=(HALYARD_PES_PER_NODE=1)
for setting in "${settings[@]}"; do
    while IFS='|' read -r first second its others; do
        aside refused_with "$setting" "$first" "$second" "$its" "$others"
    done <<EOF
stream_sum_many|stream_sum_more|PE 0 sums 1048576 $ints|PE 1 sums 1048577 $ints
stream_from_0|stream_many_from_0|PE 0 broadcasts 16 bytes|PE 1 broadcasts 4194304 bytes
stream_gather|stream_gather_more|PE 0 collects 2097152 bytes|PE 1 collects 2097156 bytes
stream_collect|overflow|PE 0 is in a collect|PE 1 exchanges varying numbers
overflow|overflow|16 elements would arrive|dest_nelems is 15
overlap|overlap|results at dest|would overwrite source
EOF
done

# Collectives of different kinds of caller may overlap, so only a stuck job can tell.
is_named_when_stuck() {
    expect_status 124 oshrun -n 2 --mps=off --timeout 6 "$program" stream_barrier cpu_barrier </dev/null
    expect_in err 'PE 1: shmem_barrier_all: .* PE 0 to join; PE 0 is in shmemx_team_barrier_on_stream instead'
}
await_asides
is_named_when_stuck
