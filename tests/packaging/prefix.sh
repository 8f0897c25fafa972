# shellcheck shell=bash
# For tests of an installed Halyard. They install this build, unless $installed_prefix holds one.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

: "${test_cc:?}" "${test_nvcc=}" "${test_renaming=}"
unset LD_LIBRARY_PATH MAKEFLAGS MAKELEVEL
PATH=${PATH#"$build_dir/bin:"}
project=$source_dir/tests/packaging/project
read -ra flags <<<"$test_flags"

# One at a time, because installing writes files in the build folder.
make_in_build() {
    TEST_SECONDS=600 succeeds flock "$build_dir/Makefile" "${MAKE:?}" -s -C "$build_dir" "$@"
}

# The folders are given one by one, in case configure was told any of them.
if [[ -z ${installed_prefix-} ]]; then
    prefix=$scratch/prefix
    places=(prefix="$prefix" exec_prefix="$prefix" bindir="$prefix/bin" libdir="$prefix/lib"
        includedir="$prefix/include" mandir="$prefix/share/man" docdir="$prefix/share/doc/halyard" DESTDIR=)
    make_in_build install "${places[@]}"
    # oshrun looks for the profiler beside its own folder, under the name that configure was told.
    [[ -e $prefix/$(basename "${test_libdir:?}") ]] || ln -s lib "$prefix/$(basename "$test_libdir")"
else
    prefix=$installed_prefix
fi

# The name that --program-prefix and its kin give a tool.
installed_name() {
    sed "$test_renaming" <<<"$1"
}
oshcc=$prefix/bin/$(installed_name oshcc)
oshrun=$prefix/bin/$(installed_name oshrun)

has_gpu() {
    $built_with_cuda && [[ $(nvidia-smi -L 2>/dev/null) == GPU* ]]
}

# runs_project FOLDER shared|static: checks the outside project's programs, and how they are linked.
runs_project() {
    local program programs=(on_cpu)
    ! $built_with_cuda || programs+=(on_gpu on_gpu_nvshmem)
    for program in "${programs[@]}"; do
        expect_linked "$1/$program" "$2"
        if [[ $program == on_cpu ]] || has_gpu; then
            succeeds "$oshrun" -n 2 "$1/$program"
            expect_sorted_output $'PE 0 got 101\nPE 1 got 100'
        else
            echo "$program was linked but not run, as this machine has no GPU"
        fi
    done
}

expect_linked() {
    succeeds ldd "$1" >/dev/null
    if [[ $2 == shared ]]; then
        expect_in out "$prefix/lib/libhalyard.so"
    else
        ! grep libhalyard out || fail "$1 should not need the shared library"
    fi
}

# What a project gets if it does not choose.
usual_linkage=static
[[ ! -e $prefix/lib/libhalyard.so ]] || usual_linkage=shared
export project oshcc usual_linkage
