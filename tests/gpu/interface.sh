#!/usr/bin/env bash
# Kernels, streams and their collectives: at each size of job, at both scopes, and with no MPS.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

need_gpu
use_one_mps_daemon

# The programs' argument is the number of rounds.
for test in kernels streams collectives; do
    program=$build_dir/tests/gpu/$test
    succeeds "$program" 20
    succeeds oshrun -n 2 "$program" 1000
    succeeds oshrun -n 3 -x HALYARD_GPU_SCOPE=system "$program" 200
    succeeds oshrun -n 4 "$program" 200
    succeeds "${without_mps[@]}" EXPECT_MEMOPS=1 oshrun -n 2 --mps=off "$program" 8
    [[ $test == kernels ]] ||
        succeeds oshrun -n 3 -x HALYARD_STREAM_WAIT=memop -x EXPECT_MEMOPS=1 "$program" 1000
done
