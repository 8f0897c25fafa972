#!/usr/bin/env bash
# An outside project with a libtool library builds after CC=oshcc ./configure.
command -v autoreconf automake libtoolize | awk 'END { exit NR != 3 }' ||
    { echo "SKIPPED: Autotools are not installed" && exit 77; }
# shellcheck source=tests/packaging/prefix.sh
. "${source_dir:?}/tests/packaging/prefix.sh"

cp -R --no-preserve=mode "$project" project
succeeds autoreconf --install project
mkdir built
# Each shared object would have a libhalyard.a of its own.
[[ $usual_linkage == shared ]] || linkage_option=--disable-shared
succeeds env -C built CC="$oshcc" CFLAGS="$test_flags" ../project/configure --quiet \
    --prefix="$scratch/theirs" ${linkage_option:+"$linkage_option"}
succeeds "$MAKE" -s -C built install
grep -q 'shmem\.h' built/.deps/neighbour.Plo || fail "make does not know which headers a file needs"
runs_project theirs/bin "$usual_linkage"
if [[ $usual_linkage == shared ]]; then
    succeeds ldd theirs/bin/on_cpu
    expect_in out "$scratch/theirs/lib/libneighbour.so"
fi
