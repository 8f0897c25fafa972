#!/usr/bin/env bash
# An outside project builds with the plain compilers and pkg-config.
# shellcheck source=tests/packaging/prefix.sh
. "${source_dir:?}/tests/packaging/prefix.sh"

export PKG_CONFIG_PATH=$prefix/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
succeeds pkg-config --validate halyard halyard-nvshmem
[[ $("$oshrun" --version) == *" $(pkg-config --modversion halyard)" ]] || fail "the versions differ"
[[ $(pkg-config --variable=oshrun halyard) == "$oshrun" ]] || fail "halyard.pc names another launcher"

cp -R --no-preserve=mode "$project" project
build=("$MAKE" -C project -f pkg-config.mk CC="$test_cc" NVCC="$test_nvcc" CFLAGS="$test_flags")
succeeds "${build[@]}"
runs_project project "$usual_linkage"

[[ -e $prefix/lib/libhalyard.a ]] || exit 0
rm project/on_cpu
rm -f project/on_gpu{,_nvshmem}
succeeds "${build[@]}" STATIC=yes
runs_project project static
