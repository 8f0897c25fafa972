#!/usr/bin/env bash
# Blanks, quotes, $ and the like pass unchanged through oshcc, oshrun and the launchers it runs.
# shellcheck disable=SC2016 # Nobody may expand these.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"
# shellcheck source=tests/support/hosts.sh
. "$source_dir/tests/support/hosts.sh"

read -ra flags <<<"$test_flags"
export CUDA_VISIBLE_DEVICES=
values=(' a  b ' '' "it's" '"' '"q"' '$HOME' '$(x)' '`' '`x`' "a\\b\\" '\"' 'a,b' 'a;b' '*' -n)
odd=$(printf %s "${values[@]}")

expect_words() {
    [[ $(<out) == "$(printf '<%s>' "$@")" ]] || fail "the output should be: $(printf '<%s>' "$@")"
}

# check_launch LAUNCHER...
check_launch() {
    local all=("${values[@]}" $'two\nlines\n') name=$odd$'\n.' i taken
    local variables=() options=() names=() wanted=()
    mkdir -p "$name/-$name"
    cd "$name"
    ln -sf "$(type -P printf)" "./-$name/printf"
    for taken in plain : --mca -am --tune; do
        succeeds "$@" -n 1 -- "-$name/printf" '<%s>' "${all[@]}" "$taken" a b
        expect_words "${all[@]}" "$taken" a b
    done
    for i in "${!all[@]}"; do
        variables+=({HALYARD,SHMEM,OMP}"_ODD$i=${all[i]}") options+=(-x "SET$i=${all[i]}")
        names+=({HALYARD,SHMEM,OMP}"_ODD$i" "SET$i") wanted+=("${all[i]}"{,,,})
    done
    succeeds env "${variables[@]}" "$@" -n 1 "${options[@]}" printenv "${names[@]}"
    printf '%s\n' "${wanted[@]}" | cmp - out || fail "a variable has changed"
    succeeds "$@" -n 1 pwd -P
    [[ $(<out) == "$(pwd -P)" ]] || fail "the PE is in another folder"
    cd "$scratch"
}

if [[ ${1-} == on-hosts ]]; then
    use_test_hosts "$@"
    check_launch "${on_hosts[@]}" --host n1
    exit
fi
check_launch oshrun
if [[ $(mpirun --version 2>&1) == *'Open MPI'* ]]; then
    check_launch oshrun --launcher mpirun --launcher-arg={--mca,oob_tcp_if_include,lo}
    bash "$script" on-hosts || (($? == 77)) || fail "on another host"
fi

c_string() {
    local text=${1//\\/\\\\}
    echo "\"${text//\"/\\\"}\""
}

# check_build SUFFIX [OPTION...]: each name and each macro is odd, and so is the current folder.
check_build() {
    local source=$odd.$1 options=("${@:2}") macros='' i
    mkdir -p "$1$odd"/{"I$odd ","system$odd","L$odd","tmp$odd",later}
    cd "$1$odd"
    for i in "${!values[@]}"; do
        options+=("-DJOINED$i=$(c_string "${values[i]}")" -D "APART$i=$(c_string "${values[i]}")")
        macros+="JOINED$i APART$i,"
    done
    echo '#define FROM_I "I"' >"I$odd /first.h"
    echo '#error the folders are out of order' >later/first.h
    echo '#define FROM_SYSTEM "system"' >"system$odd/second.h"
    echo '#define FORCED "forced"' >"forced$odd.cu"
    echo '#define BESIDE "beside"' >beside.h
    cat >"$source" <<END
#include "beside.h"
#include <first.h>
#include <second.h>
#include <stdio.h>
#ifdef __CUDACC__
__global__ void kernel() {}
#endif
const char *words[] = {FROM_I, FROM_SYSTEM, FORCED, BESIDE, HOST_OPTION, $macros 0};
int main(void) { for (const char **word = words; *word; word++) printf("<%s>", *word); }
END
    options+=("-II$odd " -I later -isystem "system$odd" -include "forced$odd.cu")
    options+=("-Wp,-DHOST_OPTION=$(c_string "${odd//,/}")")
    local wanted=(I system forced beside "${odd//,/}") oshcc=(env TMPDIR="$PWD/tmp$odd" oshcc)
    for i in "${values[@]}"; do wanted+=("$i$i"); done

    succeeds "${oshcc[@]}" -c "${options[@]}" "$source"
    succeeds ar rc "L$odd/libodd.a" "$odd.o"
    succeeds "${oshcc[@]}" "${flags[@]}" "${@:2}" -L "L$odd" -lodd -o "-$odd"
    succeeds oshrun -n 1 -- "-$odd"
    expect_words "${wanted[@]}"

    succeeds "${oshcc[@]}" --showme "${flags[@]}" "${options[@]}" "$source" -o "shown$odd"
    mv out shown
    succeeds sh -e shown
    succeeds "./shown$odd"
    expect_words "${wanted[@]}"
    cd "$scratch"
}

check_build c
expect_status 2 oshcc "$source_dir/examples/hello.c" -o ''
expect_one_message 'the name after -o is empty; '
$built_with_cuda || exit 0
check_build cu -arch=sm_80 -rdc=true

# In nvcc's own lists, blanks and commas separate, and nothing is expanded.
echo 'A B C D E' >list.cu
succeeds oshcc -E list.cu -Xcompiler '-DA=$HOME,-DB=$(x);* -DC=`x`' -Xcompiler='"-DD=$a, b"' \
    -Xcompiler "-DE='\$c  d'"
expect_in out '^[$]HOME [$]\(x\);\* `x` [$]a, b [$]c d$'

# Rules for make name the real files.
mkdir '$(x)'
cd '$(x)'
touch plain.cu 'a,$b.h' 'a"b.cu' {,\$}$'a\nb.cu'
succeeds oshcc -c -arch=sm_80 -MMD -MP plain.cu -o '$c.o'
[[ -s '$c.o' ]] || fail "the object has another name"
expect_in '$c.d' '^[$][$]c\.o :'
expect_in '$c.d' '^ +(\./)?plain\.cu'
succeeds oshcc -MM -include 'a,$b.h' plain.cu
expect_in out '^plain\.o :'
expect_in out '/a,[$][$]b\.h'
! grep '/oshcc\.' out '$c.d' || fail "a rule names a temporary file"

expect_status 2 oshcc -c -MD 'a"b.cu'
expect_one_message "nvcc's -MD cannot list .*; rename it"
expect_status 2 oshcc -c -lineinfo 'a"b.cu'
expect_one_message "nvcc's -lineinfo cannot record .*; rename it"
succeeds oshcc -E $'a\nb.cu'
expect_status 2 oshcc -c $'$a\nb.cu'
expect_one_message 'nvcc cannot read .* newline.*; rename it'
