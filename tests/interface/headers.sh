#!/usr/bin/env bash
# The headers suit every standard of C and C++, and programs old and new build and run.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

here=$source_dir/tests/interface
read -ra flags <<<"$test_flags"
strict=(-O2 -pedantic -Wall -Wextra -Wshadow -Wundef -Wconversion -Werror)

# Names that programs like to use for themselves.
cat >user.c <<'END'
#define uint unsigned
#define put 1
#define min(a, b) ((a) < (b) ? (a) : (b))
#include <shmem.h>
#include <shmemx.h>
#include <pshmem.h>
#include <pshmemx.h>
int my_pe, num_pes;
shmem_ctx_t context = SHMEM_CTX_DEFAULT;
shmem_team_t teams[] = {SHMEM_TEAM_WORLD, SHMEM_TEAM_SHARED, SHMEM_TEAM_INVALID};
END
printf '#include <mpp/%s.h>\n' pshmem shmemx shmem >mpp.c
printf 'extern "C" {\n#include <shmem.h>\n}\n' >wrapped.cpp

for compiler in '' $(command -v clang || :); do
    for standard in c99 c11 c17; do
        succeeds env HALYARD_CC="$compiler" oshcc -std=$standard "${strict[@]}" -fsyntax-only user.c mpp.c
    done
    for standard in 11 14 17 20; do
        succeeds env HALYARD_CXX="${compiler:+$compiler++}" oshc++ -std=c++$standard "${strict[@]}" \
            -fsyntax-only -x c++ user.c mpp.c wrapped.cpp
    done
done

for language in 'oshcc -std=gnu89' 'oshcc -std=c99 -pedantic' 'oshcc -std=c11 -pedantic' 'oshc++ -pedantic'; do
    read -ra command <<<"$language"
    succeeds "${command[@]}" "${flags[@]}" -Wall -Wextra -Werror "$here/old.c" -o old
    succeeds oshrun -n 3 ./old
    expect_sorted_output 'total 6'
done

for language in 'oshcc -std=c11' 'oshc++ -std=c++11'; do
    read -ra command <<<"$language"
    succeeds "${command[@]}" "${flags[@]}" -O0 -g0 -pedantic -Wall -Wextra -Werror "$here/generics.c" -o generics
    succeeds oshrun -n 2 ./generics
done
