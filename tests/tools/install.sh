#!/usr/bin/env bash
# An installed Halyard is complete, and needs nothing from the source and build folders.
# shellcheck source=tests/packaging/prefix.sh
. "${source_dir:?}/tests/packaging/prefix.sh"

documents=$prefix/share/doc/halyard

# ---- Files

! grep -rIlF -e "$source_dir/" -e "$build_dir/" "$prefix" || fail "these files still point at the tree"
for header in "$source_dir"/{,device/}include/{*,*/*,*/*/*}.{h,cuh}; do
    name=${header##*/include/}
    [[ ! -e $header ]] || cmp "$header" "$prefix/include/${name/#compat/halyard/compat}" ||
        fail "$name is not installed"
done
for page in "$source_dir"/README.md "$source_dir"/docs/*.md; do
    cmp "$page" "$documents/${page#"$source_dir/"}" || fail "$page is not installed"
done

if [[ $usual_linkage == shared ]]; then
    succeeds readelf -d "$prefix/lib/libhalyard.so"
    ! grep -E 'libcuda|libstdc' out || fail "the library should load where CUDA is not installed"
fi

# ---- Names

for tool in oshcc oshc++ oshCC oshcxx oshinfo oshrun oshtest; do
    installed=$(installed_name "$tool")
    name=$installed
    [[ $tool != osh@(CC|cxx) ]] || name=$(installed_name oshc++)
    succeeds "$prefix/bin/$installed" --help
    grep -qF "Usage: $name " out || fail "$tool should call itself $name"
    succeeds "$prefix/bin/$installed" --version
    grep -qF "$name (Halyard) " out || fail "$tool should call itself $name"
    sed 's/\\-/-/g' "$prefix/share/man/man1/$installed.1" >page
    grep -qF "$installed" page || fail "the man page should name $installed"
done
expect_status 2 "$oshcc" -o
expect_one_message "^halyard: ${oshcc##*/}: .* see ${oshcc##*/} --help"
expect_status 127 "$oshrun" -n 2 ./absent
expect_one_message "^halyard: ${oshrun##*/}: .* with ${oshcc##*/}$"

printf '#include <mpp/pshmemx.h>\nint main() { delete new int; return !pshmemx_strerror(0); }\n' >old.cpp
succeeds "$prefix/bin/$(installed_name oshCC)" "${flags[@]}" old.cpp
succeeds ./a.out

# ---- The examples. Those for GPUs are slow to compile, so a test of the build folder takes one.

cp -R "$documents/examples" .
goals=(cpu)
! $built_with_cuda || goals+=(ring_cuda)
[[ -z ${installed_prefix-} ]] || goals=(all)
TEST_SECONDS=600 succeeds "$MAKE" -s -C examples -j 2 CFLAGS="$test_flags -O0" "${goals[@]}"
expect_linked examples/ring "$usual_linkage"

# shows TEXT EXAMPLE [ARGUMENT...]
shows() {
    succeeds "$oshrun" -n 3 "examples/$2" "${@:3}"
    expect_in out "$1"
}
shows 'Hello from PE 2 of 3' hello
shows ': right' ring
shows 'matches the serial solution' jacobi/cpu 20 10
shows '^512 rows.* 3 PEs' cg/cg_cpu --poisson 8
for example in halos receive steps; do shows 'on 3 PEs: right' "graph/$example"; done
shows 'on 3 PEs: right' graph/checkpoint state
seq 1000 | gzip >numbers.gz
! grep -qx 'HAS_ZLIB = true' examples/Makefile || shows 'on 3 PEs: right' graph/inflate numbers.gz
if has_gpu; then
    shows ': right' ring_cuda
    if [[ ${goals[0]} == all ]]; then
        for form in kernel stream; do shows 'matches the serial solution' "jacobi/$form" 20 10; done
        shows '^512 rows.* 3 PEs' cg/cg --poisson 8
    fi
fi

# ---- The other tools

succeeds "$prefix/bin/$(installed_name oshinfo)"
expect_in out SHMEM_SYMMETRIC_SIZE
succeeds "$oshrun" -n 2 "$prefix/bin/$(installed_name oshtest)" --time 0
expect_in out '^All data was right'
if [[ $usual_linkage == shared ]]; then
    succeeds "$oshrun" -n 2 --profile=profile printenv LD_PRELOAD
    expect_in out "$prefix/lib/libhalyard-profile.so$"
    succeeds "$oshrun" -n 3 --profile=profile examples/ring
    expect_in profile/profile.html shmem_long_put_signal
else
    expect_status 1 "$oshrun" -n 3 --profile=profile examples/ring
    expect_one_message 'install Halyard again, with shared libraries'
fi

# ---- Static linking, which puts the library's own variables among the program's symmetric data.

if [[ -e $prefix/lib/libhalyard.a ]]; then
    succeeds readelf --syms --wide "$prefix/lib/libhalyard.a" >/dev/null
    ! awk '$5 != "LOCAL" && $6 == "HIDDEN" && !/ UND / { print $NF }' out | grep -v '^hy_\|\.' ||
        fail "these names could clash with a program's"

    # works_statically SOURCE [ARGUMENT]
    works_statically() {
        succeeds "$oshcc" "${flags[@]}" -D_GNU_SOURCE -static-libhalyard "$source_dir/tests/$1" -o static
        expect_linked static static
        succeeds "$oshrun" -n 3 ./static "${@:2}"
    }
    works_statically interface/profiler.c
    works_statically host/lifecycle.c host
    works_statically host/statics.c static
    succeeds "$oshrun" -n 3 ./static served
    ! $built_with_ucx || HALYARD_PES_PER_NODE=1 succeeds "$oshrun" -n 3 ./static static
else
    expect_status 2 "$oshcc" -static-libhalyard examples/ring.c
    expect_one_message 'no libhalyard.a; configure it with --enable-static'
fi

[[ -z ${installed_prefix-} ]] || exit 0
make_in_build uninstall "${places[@]}"
[[ -z $(find "$prefix" ! -xtype d) ]] || fail "uninstall left files"
