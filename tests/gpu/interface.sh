#!/usr/bin/env bash
# Kernels, streams and their collectives: at each size of job, at both scopes, and with no MPS.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

need_gpu
use_one_mps_daemon 8

# run ROUNDS PROGRAMS LAUNCHER...: only the collectives have large grids that wait, so the programs
# can share the GPU.
run() {
    local program rounds=$1
    # A round takes some fifty times as long through the proxy.
    ! has_unmapped_peers || rounds=$((rounds / 16 + 3))
    for program in $2; do
        aside succeeds "${@:3}" "$build_dir/tests/gpu/$program" "$rounds"
    done
    await_asides
}

all='kernels streams collectives'
run 20 "$all" env
run 1000 "$all" oshrun -n 2
run 200 'kernels streams' oshrun -n 3 -x HALYARD_GPU_SCOPE=system
run 200 collectives oshrun -n 3 -x HALYARD_GPU_SCOPE=system
run 20 "$all" oshrun -n 2 --check
run 200 'kernels streams' oshrun -n 4
run 200 collectives oshrun -n 4
run 1000 'streams collectives' oshrun -n 3 -x HALYARD_STREAM_WAIT=memop -x EXPECT_MEMOPS=1
for program in $all; do
    run 8 "$program" "${without_mps[@]}" EXPECT_MEMOPS=1 oshrun -n 2 --mps=off
done
