#!/usr/bin/env bash
# An installed Halyard needs nothing from the source and build folders.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

read -ra flags <<<"$test_flags"
unset LD_LIBRARY_PATH MAKEFLAGS
prefix=$scratch/prefix

succeeds "${MAKE:?}" -s -C "$build_dir" install prefix="$prefix"
cp "$source_dir"/examples/ring*.c* .

succeeds "$prefix/bin/oshcc" --showme ring.c
! grep -F -e "$source_dir/" -e "$build_dir/" out || fail "oshcc still points at the tree"
succeeds "$prefix/bin/oshcc" "${flags[@]}" ring.c -o ring
succeeds "$prefix/bin/oshrun" -n 3 ./ring
expect_in out ': right'
printf '#include <mpp/pshmem.h>\nint main() { return pmy_pe(); }\n' >old.cpp
succeeds "$prefix/bin/oshCC" "${flags[@]}" old.cpp
succeeds ldd ring
expect_in out "$prefix/lib/libhalyard"
! $built_with_cuda || succeeds "$prefix/bin/oshc++" "${flags[@]}" -arch=sm_80 ring_cuda.cu

succeeds readelf -d "$prefix/lib/libhalyard.so"
! grep -E 'libcuda|libstdc' out || fail "the library should load where CUDA is not installed"
succeeds nm -D --defined-only "$prefix/lib/libhalyard.so" >/dev/null
! grep -E ' [TDB] hy_' out || fail "internal names are exported"

succeeds "$MAKE" -s -C "$build_dir" uninstall prefix="$prefix"
[[ -z $(find "$prefix" ! -type d) ]] || fail "uninstall left files"
