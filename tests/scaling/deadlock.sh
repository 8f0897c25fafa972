#!/usr/bin/env bash
# The checks for waits that cannot end are off only while a graph's launch is under way.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

export CUDA_VISIBLE_DEVICES=
program=$build_dir/tests/scaling/deadlock

is_ended() {
    expect_status 1 oshrun -n 2 "$program" "$1"
    expect_one_message "$2"
}

for progress in thread caller; do
    export HALYARD_GRAPH_PROGRESS=$progress
    aside succeeds oshrun -n 2 "$program" sound
    aside is_ended hopeless 'PE 1 on .* exited without shmem_finalize, while other PEs wait for it'
    # This check is within a node.
    HALYARD_PES_PER_NODE=2 aside is_ended teams 'PE . waits for PE . here, but PE . waits for PE . in'
done
await_asides
