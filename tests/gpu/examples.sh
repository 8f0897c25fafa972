#!/usr/bin/env bash
# The examples that need a GPU, and the ping-pong.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

need_gpu
use_one_mps_daemon 2

# So many PEs on one GPU start only if Halyard gives each few of MPS's connections.
succeeds env -u CUDA_DEVICE_MAX_CONNECTIONS oshrun -n 12 "$build_dir/examples/ring_cuda"
expect_in out 'from 12 PEs as 66: right'

succeeds oshrun -n 2 "$build_dir/bench/pingpong" --seconds 0 --csv trips.csv
[[ $(grep -cE '^(shared|proxy),[0-9]+,[0-9]+,[a-z]+(,[0-9.]+){4}$' trips.csv) == 90 ]] ||
    fail "the CSV should have 90 rows"

for npes in 1 3 8; do
    succeeds oshrun -n "$npes" "$build_dir/examples/moe/moe"
    expect_in out "$npes PEs.*matches the serial result"
done

solves() {
    succeeds "${@:2}"
    expect_in out "$1 PEs.*matches the serial solution"
}
for form in stream kernel; do
    program=$build_dir/examples/jacobi/$form
    for npes in 1 2 4; do
        aside solves "$npes" oshrun -n "$npes" "$program" 501 201
    done
    await_asides
    solves 2 "${without_mps[@]}" oshrun -n 2 --mps=off "$program" 3 20
done
