#!/usr/bin/env bash
# oshcc and oshc++ with C and C++.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

read -ra flags <<<"$test_flags"
unset LD_LIBRARY_PATH
hello=$source_dir/examples/hello.c

runs() {
    succeeds oshrun -n 2 "$1"
    expect_in out "$2"
}

succeeds oshcc "${flags[@]}" "$hello"
runs a.out 'PE 1 of 2'

succeeds oshcc -c -std=c99 -pedantic -Wall -Wextra -Werror "$hello"
succeeds oshcc "${flags[@]}" hello.o -o 'linked apart'
runs './linked apart' 'PE 1 of 2'

cat >'two words.cpp' <<'EOF'
#include <iostream>
#include <shmemx.h>
int main() { shmem_init(); std::cout << TEXT << shmem_my_pe() << std::endl; shmem_finalize(); }
EOF
# shellcheck disable=SC2016
succeeds oshc++ "${flags[@]}" -std=c++11 -pedantic -Wall -Wextra -Werror '-DTEXT="a, $b "' 'two words.cpp' -o cxx
runs ./cxx '^a, [$]b 1$'

cat >maths.c <<'EOF'
#include <math.h>
#include <stdio.h>
int main(int argc, char **argv) { return printf("%.0f\n", cbrt(27.0 * argc)) < 0 || !argv; }
EOF
succeeds oshcc "${flags[@]}" maths.c -o maths
runs ./maths '^3$'

# Static data is found however the program is laid out.
for layout in -no-pie -Wl,-z,now,-z,relro -Wl,-z,norelro; do
    succeeds oshcc "${flags[@]}" "$layout" "$source_dir/examples/ring.c" -o ring
    runs ./ring ': right'
done

succeeds oshcc --showme "${flags[@]}" "$hello" -o 'not yet'
[[ ! -e 'not yet' ]] || fail "--showme should run nothing"
mv out shown
succeeds bash shown
runs './not yet' 'PE 1 of 2'

succeeds oshcc --showme -c "$hello"
! grep -q -- -lhalyard out || fail "compiling needs no library"
succeeds oshcc --showme:compile
expect_in out '^-I'
succeeds oshcc --showme:link
expect_in out '-rpath.* -lhalyard -lm -pthread$'
succeeds env HALYARD_CC='echo other' oshcc "$hello"
expect_in out '^other -I'

expect_status 1 oshcc absent.c
expect_in err 'absent.c'
expect_status 2 oshcc "$hello" -o
expect_one_message '^halyard: oshcc: -o needs a value'
if ! $built_with_cuda; then
    expect_status 2 oshcc "$source_dir/examples/ring_cuda.cu"
    expect_one_message 'built without CUDA; configure it with --with-cuda'
fi
