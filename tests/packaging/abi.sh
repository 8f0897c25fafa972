#!/usr/bin/env bash
# The exported names, and all that the headers compile into programs, are as they were pinned.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

pins=$source_dir/tests/packaging
[[ -e $build_dir/.libs/libhalyard.so ]] || skip "built without the shared library"
succeeds "$pins/describe.sh" "$source_dir" "$build_dir" .

for pin in exports.txt layout.txt; do diff "$pins/$pin" "$pin" || (($? == 1)); done >changes
cat changes
! grep -q '^<' changes ||
    fail "compiled programs rely on the lines marked <; restore them, or see docs/contributing.md"
! grep -q '^>' changes || fail "the lines marked > are new; if they are meant to stay, run make pin-abi"

# The version script's patterns must neither hide a public name nor let an internal one through.
nm -D --defined-only "$build_dir/.libs/libhalyard.so" | awk '$2 != "A" { sub(/@.*/, ""); print $3 }' | sort >shown
readelf --syms --wide "$build_dir/.libs/libinternal.a" |
    awk '$5 != "LOCAL" && $6 == "DEFAULT" && !/ UND / && $NF !~ /^_[_.]/ { print $NF }' | sort -u >public
diff public shown || fail "packaging/halyard.map does not match the names that the headers declare"

# Every process of a profiled job loads this one, so it may only stand in for public names.
nm -D --defined-only "$build_dir/.libs/libhalyard-profile.so" |
    awk '$3 != "halyard_profiler_at_finalize" { print $3 }' >wrapped
! grep -vxFf shown wrapped || fail "the profiler exports these names of its own"

# Kernels must see the layout that the host's compiler does.
$built_with_cuda || exit 0
{
    printf '#include <%s>\n' shmemx.h halyard/inline.h
    awk '$1 == "type" { print "static_assert(sizeof(" $2 ") == " $4 ", \"\");" }
        $1 == "field" { print "static_assert(offsetof(" $2 ", " $3 ") == " $5 ", \"\");" }
        $1 == "enumerator" { print "static_assert(" $2 " == " $4 ", \"\");" }' layout.txt
} >layout.cu
succeeds oshcc -arch=sm_80 -S layout.cu
