#!/usr/bin/env bash
# An outside project for NVSHMEM builds in each of its conventions, given only NVSHMEM_HOME.
[[ ${built_with_cuda:?} == true ]] || { echo "SKIPPED: built without CUDA" && exit 77; }
# shellcheck source=tests/packaging/prefix.sh
. "${source_dir:?}/tests/packaging/prefix.sh"

[[ $usual_linkage == shared ]] || skip "built without the shared library"

# home_of OSHINFO
home_of() {
    CUDA_VISIBLE_DEVICES='' "$1" | sed -n 's/^ *NVSHMEM  *//p'
}
home=$(home_of "$prefix/bin/$(installed_name oshinfo)")
[[ $home == "$(realpath "$prefix/lib/halyard/nvshmem")" ]] || fail "oshinfo names $home"
if [[ -z ${installed_prefix-} ]]; then
    diff <(cd "$home" && find . | sort) <(cd "$(home_of "$build_dir/bin/oshinfo")" && find . | sort) ||
        fail "the build tree's prefix has other files"
fi
succeeds readelf -d "$home/lib/libnvshmem_host.so" >/dev/null
expect_in out 'soname: .libhalyard'

# runs PROGRAM: without a GPU it gets as far as its first allocation.
runs() {
    if has_gpu; then
        succeeds "$oshrun" -n 2 "$1"
        expect_sorted_output $'PE 0 got 101\nPE 1 got 100'
    else
        expect_status 77 "$oshrun" -n 2 "$1"
    fi
}

cp -R --no-preserve=mode "$source_dir/tests/packaging/nvshmem_project" project
if command -v cmake >/dev/null; then
    succeeds cmake -S project -B built -DNVSHMEM_HOME="$home" -DCMAKE_CUDA_COMPILER="$test_nvcc" \
        -DCMAKE_CUDA_ARCHITECTURES=80
    succeeds cmake --build built
    runs built/ring
fi

export LD_LIBRARY_PATH=$home/lib
succeeds "$MAKE" -C project -f nvshmem.mk NVSHMEM_HOME="$home" CC="$test_cc" NVCC="$test_nvcc" \
    NVCCFLAGS=-arch=sm_80 MPI_CFLAGS="$(mpicc --showme:compile 2>/dev/null | grep -oE -- '-I\S+' | xargs)" \
    CUDA_INCLUDE_DIR="$(sed -n 's/^CUDA_INCLUDE_DIR = //p' "$build_dir/Makefile")/."
[[ ! -s err ]] || fail "the tools should have nothing to say"
for program in one_library by_path two_libraries; do runs "project/$program"; done

# Programs for NVSHMEM are built with -rdc, and launch blocks of 1024 threads.
succeeds "$test_nvcc" -arch=sm_80 -dlink -Xnvlink -v project/ring.o -o linked.o
registers=$(cat out err | sed -n '/properties for .*send/{n;s/.*used \([0-9]*\) registers.*/\1/p}')
if [[ -z $registers ]] || ((registers > 64)); then fail "the kernel has $registers registers"; fi

succeeds "$oshrun" -n 2 project/host_only
expect_sorted_output $'PE 0 of 2 for 9\nPE 1 of 2 for 9'

[[ $(mpirun --version 2>&1) == *'Open MPI'* ]] || exit 0
succeeds "${mpirun[@]}" -n 2 project/host_only libmpi.so.40
expect_sorted_output $'PE 0 of 2 for 9\nPE 1 of 2 for 9'
