#!/usr/bin/env bash
# Calls post and return, in order, and a context's quiet waits for that context alone.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

need_gpu
use_one_mps_daemon 4
program=$build_dir/tests/gpu/nonblocking

regardless succeeds oshrun -n 3 -x HALYARD_GPU_PEERS=none "$program" 1
! $built_with_ucx || regardless succeeds oshrun -n 3 -x HALYARD_PES_PER_NODE=1 "$program" 1
regardless succeeds oshrun -n 2 -x HALYARD_GPU_PEERS=no_atomics "$program" 1
regardless succeeds oshrun -n 2 "$program" 1
tally
