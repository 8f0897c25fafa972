#!/usr/bin/env bash
# The examples that need a GPU.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

need_gpu
use_one_mps_daemon

# So many PEs on one GPU start only if each takes few of MPS's connections.
succeeds oshrun -n 12 "$build_dir/examples/ring_cuda"
expect_in out 'from 12 PEs as 66: right'

# shellcheck disable=SC2016
sed -n '/^```c++/,/^```$/{/^```/!p}' "$source_dir/README.md" >greet.cu
read -ra flags <<<"$test_flags"
succeeds oshcc "${flags[@]}" -arch=native greet.cu -o greet
succeeds oshrun -n 2 ./greet

for form in stream kernel; do
    for npes in 1 2 4; do
        succeeds oshrun -n "$npes" "$build_dir/examples/jacobi/$form" 501 201
        expect_in out "$npes PEs.*matches the serial solution"
    done
    succeeds "${without_mps[@]}" oshrun -n 2 --mps=off "$build_dir/examples/jacobi/$form" 3 20
    expect_in out '2 PEs.*matches the serial solution'
done
