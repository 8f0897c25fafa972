#!/usr/bin/env bash
# Installs as a user or a packager would, from builds of its own. The arguments go to each configure.
# `make releasecheck` runs it in a clone. The builds are not optimized, which would double their time.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

unset MAKEFLAGS MAKELEVEL
export TEST_SECONDS=${TEST_SECONDS:-1800}
make=("${MAKE:?}" --silent --no-print-directory -j "$(nproc)")
given_options=("$@")
git -C "$source_dir" rev-parse HEAD >/dev/null || fail "this needs a clone of Halyard's repository"
command -v clang >/dev/null || fail "this needs clang; install it"

announce() {
    echo "== $* (at $SECONDS s)"
}

# Runs a command that has much to say, and shows the end of that only if it fails.
quietly() {
    echo "+ $*"
    timeout -k 5 "$TEST_SECONDS" "$@" >log 2>&1 || { tail -n 60 log && fail "$*"; }
}

# stage SOURCE [configure options]: installs into $scratch/prefix by way of DESTDIR, as packages
# are made, and then removes the source and build folders.
stage() {
    rm -rf prefix
    mkdir build
    quietly env -C build "../$1/configure" "${given_options[@]}" --prefix="$scratch/prefix" \
        --disable-examples CFLAGS=-O0 "${@:2}"
    quietly "${make[@]}" -C build install DESTDIR="$scratch/staged"
    [[ ! -e prefix ]] || fail "make install wrote outside DESTDIR"
    ! grep -rlF -e "$scratch/staged" -e "$scratch/build" "staged$scratch/prefix" || fail "these files name a folder that will go"
    [[ ! -e build/.libs/libhalyard.so ]] ||
        quietly env build_dir="$scratch/build" built_with_cuda=false bash "$source_dir/tests/packaging/abi.sh"

    cp -a "staged$scratch/prefix" prefix
    quietly "${make[@]}" -C build uninstall DESTDIR="$scratch/staged"
    ! find staged ! -type d | grep . || fail "these files were outside the prefix, or not uninstalled"
    rm -rf "$1" build staged
}

# test_prefix [VARIABLE=VALUE...]
test_prefix() {
    local test
    for test in tools/install packaging/{pkg_config,cmake,autotools}; do
        quietly env installed_prefix="$scratch/prefix" test_flags='' "$@" bash "$source_dir/tests/$test.sh"
    done
}

announce "make distcheck, with a few of the tests"
quietly "${make[@]}" -C "$build_dir" distcheck DISTCHECK_CONFIGURE_FLAGS='--without-cuda CFLAGS=-O0' \
    check_PROGRAMS='tests/unit/sizes tests/host/locks' \
    TESTS='tests/unit/sizes tests/host/locks tests/host/examples.sh tests/packaging/abi.sh'
grep -qx '# PASS: *4' log || fail "make distcheck should have passed 4 tests"
package=$("${make[@]}" -C "$build_dir" --eval "name: ; @echo \$(distdir)" name)
tar -xf "$build_dir/$package.tar.gz"
! git -C "$source_dir" ls-files | grep -v '^\.' | grep -vxFf <(find "$package" -type f -printf '%P\n') ||
    fail "these files are not in the tarball; add them to EXTRA_DIST"

announce "from the tarball: clang, both libraries, renamed tools, no CUDA"
stage "$package" CC=clang CXX=clang++ --enable-werror --enable-static --program-prefix=hy- \
    --without-cuda
! find prefix/bin prefix/share/man -name 'osh*' | grep . || fail "these would clash with Open MPI's"
test_prefix test_renaming='s/^/hy-/' test_cc=clang test_nvcc='' built_with_cuda=false

announce "from a clone: gcc, the static library alone, CUDA if this build has it"
quietly git clone "file://$source_dir" clone
quietly autoreconf --install clone
! git -C clone status --porcelain | grep . || fail "git should ignore these files"
cuda_option=--without-cuda
! $built_with_cuda || cuda_option=--with-cuda-arch=$(sed -n 's/^CUDA_ARCHITECTURES = \([0-9]*\).*/\1/p' "$build_dir/Makefile")
stage clone CC=gcc CXX=g++ --disable-shared --enable-static "$cuda_option"
test_prefix test_renaming='' test_cc=gcc
announce "done"
