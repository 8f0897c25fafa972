#!/usr/bin/env bash
# Star forests on the GPU: at each size of job, at both scopes, through the proxy and with no MPS.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

need_gpu
use_one_mps_daemon 4
program=$build_dir/tests/gpu/forests

aside succeeds "$program" 28
aside succeeds oshrun -n 2 "$program" 56
await_asides
succeeds oshrun -n 3 -x HALYARD_GPU_SCOPE=system "$program" 28
succeeds oshrun -n 4 "$program" 28
succeeds oshrun -n 3 -x HALYARD_STREAM_WAIT=memop "$program" 14
succeeds oshrun -n 3 "$build_dir/tests/host/forests" device
succeeds oshrun -n 2 -x HALYARD_GPU_PEERS=none "$program" 8
succeeds "${without_mps[@]}" oshrun -n 2 --mps=off "$program" 3

need_ucx
succeeds oshrun -n 3 -x HALYARD_PES_PER_NODE=2 "$program" 14
