#!/usr/bin/env bash
# compute-sanitizer finds nothing in calls from kernels and streams.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

need_gpu
command -v compute-sanitizer >/dev/null || skip "compute-sanitizer is not installed"

is_clean() {
    succeeds "${without_mps[@]}" oshrun -n 1 compute-sanitizer --tool "$1" --error-exitcode 9 \
        "$build_dir/tests/gpu/$2" 4
    expect_in out 'ERROR SUMMARY: 0 errors'
}
for test in kernels streams collectives; do
    aside is_clean memcheck "$test"
done
aside is_clean synccheck collectives
await_asides
