#!/usr/bin/env bash
# The CPU's calls on GPU and pinned memory.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

need_gpu
use_one_mps_daemon 2
for test in rma strided atomics signals waits locks barriers buffers exchanges reductions half_sums heap same_bits \
    team_lists; do
    aside succeeds oshrun -n 3 "$build_dir/tests/host/$test" device
    aside succeeds oshrun -n 2 "$build_dir/tests/host/$test" pinned
done
aside succeeds oshrun -n 2 "$build_dir/tests/host/lifecycle" device
await_asides
