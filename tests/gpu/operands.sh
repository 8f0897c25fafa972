#!/usr/bin/env bash
# Local operands in any memory, and a graph's blocks in calls of kernels and streams.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

need_gpu
use_one_mps_daemon 4
program=$build_dir/tests/gpu/operands

regardless succeeds oshrun -n 2 "$program" 1
regardless succeeds oshrun -n 3 -x HALYARD_GPU_PEERS=none "$program" 1
regardless succeeds oshrun -n 2 -x HALYARD_GPU_PEERS=no_atomics "$program" 0
! $built_with_ucx || regardless succeeds oshrun -n 2 -x HALYARD_PES_PER_NODE=1 "$program" 1
tally
