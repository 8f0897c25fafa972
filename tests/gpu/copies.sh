#!/usr/bin/env bash
# CPU-GPU copies with every technique on, with each one off, and when the system refuses one.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

need_gpu
unset HALYARD_PES_PER_NODE HALYARD_GPU_PEERS
export SHMEM_DEBUG=1
copies=$build_dir/tests/gpu/copies
some='[1-9][0-9]*'

# expect_report LAUNCHES THREADS COMMAND...
expect_report() {
    succeeds "${without_mps[@]}" "${@:3}"
    expect_in err "the service kernel was launched $1 times"
    expect_in err ": $2 copying threads were started"
    expect_in err 'shmemx_memcpy: cannot copy GPU memory'
}

threads=$some
(($(nproc) > 1)) || threads=0
expect_report "$some" "$threads" "$copies" 100
expect_report 0 "$threads" HALYARD_COPY_AGENT=off "$copies" 10
expect_report "$some" 0 HALYARD_COPY_THREADS=0 "$copies" 10
expect_report "$some" 0 taskset -c "$(sed -n 's/^Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status)" "$copies" 10

# These rings wrap often, and the pinned memory is too small for them.
odd=1K:128:1:0,40K:384:3:2,600K:32K:128:1,1G:96K:5:3
expect_report "$some" "$threads" HALYARD_COPY_TO_GPU=$odd HALYARD_COPY_FROM_GPU=$odd HALYARD_COPY_PINNED=400K "$copies" 10

expect_report '[0-9]+' 0 HALYARD_COPY_PINNED=100T "$copies" 10
expect_in err 'left to the driver, which is slower: .*; set a smaller HALYARD_COPY_PINNED'
expect_report "$some" 0 REFUSE_THREADS=1 "$copies" 10

# PEs that share a GPU by time slicing do not launch the service kernel.
expect_report 0 '[0-9]+' oshrun -n 2 --mps=off "$copies" 2

succeeds "${without_mps[@]}" "$build_dir/tests/gpu/service_kernel" 500
expect_in err "launched $some times and accepted $some commands; $some were withdrawn"
succeeds "${without_mps[@]}" END_BY=exit "$build_dir/tests/gpu/service_kernel" 1
succeeds "${without_mps[@]}" END_BY=reset "$build_dir/tests/gpu/service_kernel" 1
expect_status 1 "${without_mps[@]}" END_BY=fault "$build_dir/tests/gpu/service_kernel" 1
expect_in err 'shmemx_memcpy: cannot copy GPU memory: .*an earlier kernel failed'
expect_in err 'shmem_(uint64_p|quiet): cannot .*an earlier kernel failed'

command -v nvidia-cuda-mps-control >/dev/null || skip "MPS is not installed"
succeeds oshrun -n 3 --mps=on "$copies" 10
expect_in err "the service kernel was launched $some times"
