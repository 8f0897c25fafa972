#!/usr/bin/env bash
# compute-sanitizer finds nothing in calls from kernels and streams.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

need_gpu
command -v compute-sanitizer >/dev/null || skip "compute-sanitizer is not installed"

is_clean() {
    succeeds "${without_mps[@]}" LAUNCHES_BLOCK=1 oshrun -n "$1" --mps=off \
        compute-sanitizer --tool "$2" --error-exitcode 9 "$build_dir/tests/gpu/$3" 4
    expect_in out 'ERROR SUMMARY: 0 errors'
}

# Kernels that wait for another PE's would take too long here.
aside is_clean 1 memcheck kernels
aside is_clean 1 memcheck collectives
aside is_clean 1 synccheck collectives
aside is_clean 1 memcheck forests
await_asides
# Alone, because its waits use up the time slices of whatever shares the GPU.
is_clean 2 memcheck streams
