#!/usr/bin/env bash
# Graphs on GPU and pinned memory, and on streams: with and without MPS, P2P and a thread.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

need_gpu
program=$build_dir/tests/gpu/graphs

# The second contexts fit in MPS's connections with oshrun's own choice.
if [[ -z ${has_mps_daemon-} ]]; then
    succeeds oshrun -n 2 "$program" 3
    succeeds oshrun -n 4 "$program" 3
fi
use_one_mps_daemon 2

for test in graphs graph_uses random_graphs; do
    aside succeeds oshrun -n 3 "$build_dir/tests/host/$test" device
    aside succeeds oshrun -n 2 -x HALYARD_GRAPH_PROGRESS=caller "$build_dir/tests/host/$test" device
    aside succeeds oshrun -n 2 "$build_dir/tests/host/$test" pinned
    await_asides
done
aside succeeds "$program" 20
aside succeeds oshrun -n 3 "$program" 20
aside succeeds oshrun -n 2 -x HALYARD_GRAPH_PROGRESS=caller "$program" 1
await_asides
succeeds oshrun -n 2 -x HALYARD_GPU_PEERS=none "$program" 5
succeeds "${without_mps[@]}" oshrun -n 2 --mps=off "$program" 3

need_ucx
export HALYARD_PES_PER_NODE=2
aside succeeds oshrun -n 3 "$program" 5
aside succeeds oshrun -n 3 "$build_dir/tests/host/graphs" device
await_asides
aside succeeds oshrun -n 3 "$build_dir/tests/host/graph_uses" device
aside succeeds oshrun -n 3 -x HALYARD_GRAPH_PROGRESS=caller "$build_dir/tests/host/random_graphs" device
await_asides
