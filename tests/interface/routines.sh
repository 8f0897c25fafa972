#!/usr/bin/env bash
# Every routine of OpenSHMEM 1.6 is declared and exported, with a twin, and can be replaced.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

export LC_ALL=C
read -ra flags <<<"$test_flags"

# The specification's tables, spelt apart from the headers' own.
bitwise=(uint ulong ulonglong {,u}int{32,64})
standard=("${bitwise[@]}" int long longlong size ptrdiff)
extended=("${standard[@]}" float double)
rma=("${extended[@]}" longdouble {,s,u}char {,u}short {,u}int{8,16})
old=(int long longlong)

# typed "FORMS" TYPE...: prints TYPE_FORM for each pair.
typed() {
    local form type
    for form in $1; do
        for type in "${@:2}"; do echo "${type}_$form"; done
    done
}

with_context() {
    typed "$(echo p g {put,get,put_signal}{,_nbi} i{,b}{put,get})" "${rma[@]}"
    printf '%s\n' {put,get}{8,16,32,64,128,mem}{,_nbi} put{8,16,32,64,128,mem}_signal{,_nbi} \
        i{,b}{put,get}{8,16,32,64,128} signal_{add,set} fence quiet pe_quiet
    typed "$(echo atomic_{set,{fetch,swap}{,_nbi}})" "${extended[@]}"
    typed "$(echo atomic_{inc,add,{compare_swap,fetch_{inc,add}}{,_nbi}})" "${standard[@]}"
    typed "$(echo atomic_{{and,or,xor},fetch_{and,or,xor}{,_nbi}})" "${bitwise[@]}"
}

without_context() {
    printf '%s\n' init init_thread finalize global_exit query_{initialized,thread} my_pe n_pes \
        {pe,addr}_accessible ptr info_get_{version,name} pcontrol {m,c,re}alloc align free \
        malloc_with_hints team_{my_pe,n_pes,get_config,translate_pe,split_{strided,2d},destroy} \
        team_{ptr,create_ctx,sync} ctx_{create,destroy,get_team,session_{start,stop}} \
        signal_{fetch,wait_until} {set,test,clear}_lock {barrier,sync}{,_all} wait wait_until \
        {broadcast,{,f}collect,alltoall{,s}}{mem,32,64}
    typed "$(echo {wait_until,test}{,_{all,any,some}{,_vector}})" "${standard[@]}"
    typed "$(echo broadcast {,f}collect alltoall{,s} {min,max}_reduce)" "${rma[@]}"
    typed "$(echo {sum,prod}_reduce sum_{in,ex}scan)" "${rma[@]}" complex{f,d}
    typed "$(echo {and,or,xor}_reduce)" "${bitwise[@]}" uchar ushort size {,u}int{8,16}
    typed "fetch set swap" "${old[@]}" float double
    typed "cswap finc inc fadd add" "${old[@]}"
    typed "wait $(echo {and,or,xor}_to_all)" short "${old[@]}"
    typed "wait_until test" {,u}short
    typed "$(echo {min,max,sum,prod}_to_all)" short "${old[@]}" float {,long}double
    typed "$(echo {sum,prod}_to_all)" complex{f,d}
}

{
    with_context | sed 's/^/shmem_/p; s/^shmem_/&ctx_/'
    without_context | sed 's/^/shmem_/'
    printf '%s\n' start_pes _my_pe _num_pes sh{malloc,memalign,realloc,free}
} | sort -u >standard
[[ $(wc -l <standard) == 1788 ]] || fail "the list should have 1788 routines"

# The library's other weak names are extensions and older routines, which need twins too.
nm -D --defined-only --without-symbol-versions "$build_dir/.libs/libhalyard.so" |
    awk '($2 == "W" || $3 ~ /^shmemx_/) && $3 !~ /^halyard_|_pe$|^num_pes$/ { print $3 }' |
    sort -u - standard >all
{
    printf '#include <pshmemx.h>\ntypedef void (*any)(void);\nstatic const any pairs[][2] = {\n'
    sed 's/.*/{(any)&, (any)p&},/' all
    printf '};\nint main(void) {\nfor (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)\n'
    printf 'if (*(any const volatile *)&pairs[i][0] != pairs[i][1]) return 1;\n}\n'
} >twins.c
succeeds oshcc "${flags[@]}" -fPIE -pie twins.c -o twins
succeeds ./twins

profiler=$source_dir/tests/interface/profiler.c
succeeds oshcc "${flags[@]}" -Wall -Werror "$profiler" -o shared
succeeds oshrun -n 2 ./shared

# shmem_long_p is inline in an optimized program, yet a profiler that is added later sees it.
cat >caller.c <<'END'
#include <shmem.h>
long word;
int main(void)
{
    shmem_init();
    shmem_long_p(&word, 1, 0);
    return (int)shmem_long_g(&word, 0);
}
END
cat >doubler.c <<'END'
#include <pshmem.h>
void NAME(long *dest, long value, int pe) { pshmem_long_p(dest, 2 * value, pe); }
END
flags+=(-O2)
succeeds oshcc "${flags[@]}" caller.c -o plain
expect_status 1 ./plain
for link in '-DNAME=shmem_long_p' '-DNAME=shmem_long_p -flto' '-DNAME=shmem_long_p -fno-pie -no-pie' \
    '-DNAME=__wrap_shmem_long_p -Wl,--wrap=shmem_long_p'; do
    read -ra options <<<"$link"
    succeeds oshcc "${flags[@]}" "${options[@]}" caller.c doubler.c -o profiled
    expect_status 2 ./profiled
done
succeeds oshcc "${flags[@]}" -DNAME=shmem_long_p -shared -fPIC doubler.c -o doubler.so
expect_status 2 env LD_PRELOAD=./doubler.so ASAN_OPTIONS=verify_asan_link_order=0 ./plain

# The archive has what libhalyard.a would.
read -ra dependencies <<<"$(sed -n 's/^\(PMIX\|HWLOC\)_LIBS = //p' "$build_dir/Makefile" | xargs)"
succeeds oshcc "${flags[@]}" "$profiler" "$build_dir/.libs/libinternal.a" "${dependencies[@]}" \
    -Wl,--as-needed -o static
succeeds oshrun -n 2 ./static
succeeds readelf -d static
! grep libhalyard out || fail "the program should not need the shared library"
