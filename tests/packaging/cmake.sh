#!/usr/bin/env bash
# An outside project builds with CMake, which also explains a Halyard that does not fit.
command -v cmake >/dev/null || { echo "SKIPPED: CMake is not installed" && exit 77; }
# shellcheck source=tests/packaging/prefix.sh
. "${source_dir:?}/tests/packaging/prefix.sh"

export CMAKE_PREFIX_PATH=$prefix CC=$test_cc CUDACXX=$test_nvcc CFLAGS=$test_flags LDFLAGS=$test_flags

# builds shared|static [OPTION]
builds() {
    succeeds cmake -S "$project" -B built "${@:2}"
    succeeds cmake --build built
    runs_project built "$1"
}

builds "$usual_linkage"
succeeds env -C built ctest --no-tests=error
[[ ! -e $prefix/lib/libhalyard.a ]] || builds static -DHalyard_USE_STATIC_LIBS=ON

# asking STATUS REQUEST [OPTION]
asking() {
    rm -rf asking
    mkdir asking
    printf '%s\n' 'cmake_minimum_required(VERSION 3.19)' 'project(asking NONE)' \
        "find_package(Halyard $2 REQUIRED)" "find_package(Halyard)" >asking/CMakeLists.txt
    expect_status "$1" cmake -S asking -B asking/built "${@:3}"
    tr -s '\n ' ' ' <err >message
}

version=$("$oshrun" --version)
version=${version##* }
for request in "$version EXACT" 0.0.1 "0.0.1...$version" 'OPTIONAL_COMPONENTS CUDA'; do
    asking 0 "$request"
done
for request in 999 '0.0.1 EXACT' "0.0.1...<$version" 0.0.1...0.0.2; do
    asking 1 "$request"
    expect_in message "HalyardConfig.cmake, version: $version"
done
asking 1 'COMPONENTS Fortran'
expect_in message 'no component Fortran; ask for CUDA or UCX'
if $built_with_cuda; then
    asking 0 'COMPONENTS CUDA'
else
    asking 1 'COMPONENTS CUDA'
    expect_in message 'built without CUDA; configure it with --with-cuda'
fi
if [[ ! -e $prefix/lib/libhalyard.a ]]; then
    asking 1 '' -DHalyard_USE_STATIC_LIBS=ON
    expect_in message 'no libhalyard.a; configure it with --enable-static'
fi
