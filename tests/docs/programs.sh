#!/usr/bin/env bash
# All code in the manual compiles with no warning, and its programs for CPUs do what it shows.
# shellcheck source=tests/docs/blocks.sh
. "${source_dir:?}/tests/docs/blocks.sh"

extract_blocks
for expected in programs/README-\*.{cu,shown} programs/tutorial-\*.{c,cu,shown} fragments/reference-\*.c; do
    compgen -G "$expected" >/dev/null || fail "no block gave $expected"
done

for program in programs/*.c; do
    succeeds oshcc "${flags[@]}" "$program" -o "${program%.c}"
    check_program "$program"
done

# The rest only compiles, and nodes make no difference to that.
[[ -z ${HALYARD_PES_PER_NODE-} ]] || exit 0

# In C a prototype that differs from the header's is an error, where C++ would see an overload.
for fragment in fragments/*.c; do
    context=()
    if grep -qE '\b(cuda[A-Z]|CU[a-z]|dim3)' "$fragment"; then
        $built_with_cuda || continue
        context+=(-include cuda.h -include cuda_runtime.h)
    fi
    if grep -q MPI_ "$fragment"; then
        (need_open_mpi) || continue
        read -ra mpi <<<"$(mpicc --showme:compile)"
        context+=("${mpi[@]}")
    fi
    succeeds oshcc "${flags[@]}" "${context[@]}" -include shmemx.h -c "$fragment" -o fragment.o
done

$built_with_cuda || exit 0
flags+=(-arch=sm_80 -Xptxas -Werror)
for program in programs/*.cu; do
    succeeds oshcc "${flags[@]}" "$program" -o "${program%.cu}"
done

# As one file, because nvcc is slow to start.
cat - fragments/*.cu <<<'#include <shmemx.h>' >fragments.cu
succeeds oshcc "${flags[@]}" -c fragments.cu
