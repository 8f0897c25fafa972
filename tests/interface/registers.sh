#!/usr/bin/env bash
# A kernel that only calls the library can have blocks of 1024 threads, with no __launch_bounds__.
# ARCHITECTURES=90 picks the architectures.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

# An SM has 65536 registers for a block's 1024 threads.
limit=64

$built_with_cuda || skip "built without CUDA"
read -ra nvcc <<<"$(sed -n 's/^NVCC = //p' "$build_dir/Makefile")"
supported=$("${nvcc[@]}" --list-gpu-code)

compile() {
    "${nvcc[@]}" -std=c++17 -arch="$1" -cubin -Xptxas -v -I"$source_dir/include" \
        -I"$source_dir/device/include" "$source_dir/tests/interface/registers.cu" -o kernels.cubin \
        &>"../$1" || fail "$(cat "../$1")"
}

logs=()
for architecture in ${ARCHITECTURES:-80 90 100}; do
    grep -qx "sm_$architecture" <<<"$supported" || continue
    logs+=("sm_$architecture")
    aside compile "sm_$architecture"
done
await_asides
((${#logs[@]})) || fail "nvcc has none of the architectures"

echo "Registers for one call / for a loop. A * marks a count above $limit."
awk -v limit=$limit -v logs="${logs[*]}" '
    /Compiling entry function/ {
        match($0, /calls_shmem[a-z0-9_]+/)
        kernel = substr($0, RSTART, RLENGTH)
        routine = substr(kernel, 1, length(kernel) - length("_once"))
        if (RSTART > 0 && !(routine in is_listed))
            routines[++count] = routine
        is_listed[routine]
    }
    match($0, /Used [0-9]+ registers/) { used[FILENAME, kernel] = substr($0, RSTART + 5) + 0 }

    function cell(architecture, kernel,    registers) {
        registers = used[architecture, kernel]
        if (registers > 0 && registers <= limit)
            return registers " "
        failures++
        return registers "*"
    }
    END {
        columns = split(logs, architectures)
        printf "%-40s", "routine"
        for (j = 1; j <= columns; j++)
            printf " %11s", architectures[j]
        print ""
        for (i = count; i > 0; i--) {
            printf "%-40s", substr(routines[i], length("calls_") + 1)
            for (j = 1; j <= columns; j++)
                printf "   %4s/%4s", cell(architectures[j], routines[i] "_once"),
                    cell(architectures[j], routines[i] "_loop")
            print ""
        }
        exit (failures > 0 || count < 20)
    }' "${logs[@]}" || fail "a kernel takes too many registers, or its count was not found"
