#!/usr/bin/env bash
# nvshmem.h has the routines of NVSHMEM 3.9.1 that docs/nvshmem.md says it has, and lacks the rest.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

$built_with_cuda || skip "built without CUDA"
export LC_ALL=C
page=$source_dir/docs/nvshmem.md
read -ra flags <<<"$test_flags"

names() {
    grep -oE '\b(nvshmemx?|NVSHMEMX?)_\w+' | sort -u
}

echo '#include <nvshmem.h>' | tee all.c >all.cu
oshcc --nvshmem -arch=sm_80 -E -Xcompiler -dD,-P all.cu | names >declared

# ---- NVSHMEM's typed routines, spelt apart from the headers' own tables.

bitwise=(uint ulong ulonglong {,u}int{32,64})
standard=("${bitwise[@]}" int long longlong size ptrdiff)
reduced_bits=("${bitwise[@]}" uchar ushort size {,u}int{8,16})
reduced=("${reduced_bits[@]}" {,s}char short int long longlong half bfloat16 float double)
rma=("${reduced[@]}" ptrdiff)

# typed "FORMS" TYPE...: prints each form with each type in place of its @.
typed() {
    local form type
    for form in $1; do
        for type in "${@:2}"; do echo "${form/@/$type}"; done
    done
}

for_all_callers() {
    typed "$(echo @_{{put,get,put_signal}{,_nbi},iput,iget,alltoall,broadcast,fcollect})" "${rma[@]}"
    typed "$(echo {put@,get@,put@_signal}{,_nbi} iput@ iget@)" 8 16 32 64 128
    printf '%s\n' {putmem,getmem,putmem_signal}{,_nbi} {alltoall,broadcast,fcollect}mem
    typed "$(echo @_{min,max,sum,prod}_reduce{,scatter})" "${reduced[@]}"
    typed "$(echo @_{and,or,xor}_reduce{,scatter})" "${reduced_bits[@]}"
    printf '%s\n' barrier barrier_all sync_all team_sync quiet
}

{
    for_all_callers | sed -E 's/.*/nvshmem_& nvshmemx_&_warp nvshmemx_&_block nvshmemx_&_on_stream/' | tr ' ' '\n'
    typed "$(echo nvshmem_@_{p,g} nvshmemx_@_{p,g}_on_stream nvshmemx_qp_@_{p,g} \
        nvshmemx_qp_@_{put,get,put_signal}{,_nbi}{,_warp,_block})" "${rma[@]}"
    typed "$(echo nvshmem_@_atomic_{fetch,set,swap})" "${standard[@]}" half float double
    typed "$(echo nvshmem_@_atomic_{{,fetch_}{inc,add},compare_swap})" "${standard[@]}"
    typed "$(echo nvshmem_@_atomic_{,fetch_}{and,or,xor})" "${bitwise[@]}"
    typed "$(echo nvshmemx_@_atomic_{,fetch_}add)" half float double
    typed "$(echo nvshmem_@_{wait_until,test}{,_{all,any,some}{,_vector}} \
        nvshmemx_@_wait_until{,_all{,_vector}}_on_stream)" "${standard[@]}" {,u}short
} | sort -u >theirs
(($(wc -l <theirs) > 3400)) || fail "the list is too short"
! comm -23 theirs declared | grep . || fail "the headers lack these routines"

# ---- The page

sed -n '/^## What is missing/,/^## [^W]/p' "$page" | names >missing
expect_in missing '^nvshmemx_tile_put$'
! comm -12 missing declared | grep . || fail "the page says that these are missing"

sed '/^## What is missing/,/^## [^W]/d' "$page" | sed 's/_TYPE_/_int_/g; s/_OP_/_sum_/g' | names |
    grep -vE '_$|NAME|^(NVSHMEM_(HOME|HOSTLIB_ONLY|INCLUDE_DIR|LIB_DIR)|nvshmem_(host|device|api|version))$' >documented
! comm -23 documented declared | grep -v '^nvshmemx_api$' || fail "the page invents these names"

cat "$source_dir"/include/halyard/nvshmem/{api,runtime}.h | grep -oE '\bnvshmemx?_\w+[(,]' | tr -d '(,' |
    grep -v '_t$' | sort -u | comm -12 - declared | comm -23 - theirs >untyped
(($(wc -l <untyped) > 50)) || fail "the other routines were not found"
! comm -23 untyped documented | grep . || fail "the page lacks these routines"

# ---- The library exports each routine that the host's compiler sees declared.

oshcc --nvshmem -E -P all.c | tr '\n' ' ' | tr ';' '\n' | grep -F __visibility__ | names | grep -v '_t$' >for_hosts
(($(wc -l <for_hosts) > 2000)) || fail "the declarations were not found"
nm --defined-only --extern-only "$build_dir/.libs/libinternal.a" | names >defined
diff for_hosts defined || fail "the library lacks the names marked <, and the headers those marked >"

# ---- Both sets of headers go together in either order, and each keeps its values.

cat >both.c <<'END'
#include <FIRST>
#include <SECOND>
int main(void)
{
    shmem_team_t world = SHMEM_TEAM_WORLD;

    nvshmem_init();
    if (shmem_team_n_pes(world) != nvshmem_team_n_pes(NVSHMEM_TEAM_WORLD) || SHMEM_CMP_GE != 4)
        return 1;
    shmem_finalize();
    return 0;
}
END
strict=(-Wall -Wextra -Wshadow -Werror -DCUDA_API_PER_THREAD_DEFAULT_STREAM)
sed 's/FIRST/nvshmem.h/; s/SECOND/shmemx.h/' both.c >one.c
sed 's/SECOND/nvshmem.h/; s/FIRST/shmemx.h/' both.c >other.cpp
succeeds oshcc --nvshmem "${flags[@]}" "${strict[@]}" one.c -o one
succeeds oshrun -n 2 ./one
succeeds env HALYARD_CXX="$(command -v clang++ || :)" oshc++ --nvshmem "${strict[@]}" -fsyntax-only other.cpp
