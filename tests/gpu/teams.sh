#!/usr/bin/env bash
# Every team serves kernels and streams. Past the limit, making one fails and the job goes on.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

need_gpu
use_one_mps_daemon 4
program=$build_dir/tests/gpu/teams

# Two splits and two calls of shmemx_team_create fail.
run() {
    succeeds oshrun "$@" "$program" 1
    expect_messages 4 '^halyard: PE [0-9]+: (shmem_team_split_strided|shmemx_team_create): .*teams'
}
regardless run -n 3
regardless run -n 2 -x HALYARD_GPU_PEERS=none
! $built_with_ucx || regardless run -n 3 -x HALYARD_PES_PER_NODE=2
tally
