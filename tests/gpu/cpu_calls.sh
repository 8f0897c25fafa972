#!/usr/bin/env bash
# The CPU's calls on GPU and pinned memory.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

need_gpu
for test in rma strided atomics signals waits locks barriers exchanges reductions heap; do
    succeeds oshrun -n 3 "$build_dir/tests/host/$test" device
done
succeeds oshrun -n 2 "$build_dir/tests/host/lifecycle" device
succeeds oshrun -n 2 "$build_dir/tests/host/heap" pinned
succeeds oshrun -n 2 "$build_dir/tests/host/signals" pinned
