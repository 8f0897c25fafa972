#!/usr/bin/env bash
# A program built with a sanitizer needs no settings, and only its own faults are reported.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

[[ $test_flags != *-fsanitize* ]] || skip "the library itself is built with a sanitizer"
unset ASAN_OPTIONS LSAN_OPTIONS TSAN_OPTIONS

for sanitizer in address,undefined thread; do
    succeeds oshcc -fsanitize=$sanitizer -g "$source_dir/tests/host/lifecycle.c" -o program
    succeeds oshrun -n 3 ./program static
    [[ ! -s err ]] || fail "the sanitizer should have nothing to say"
done

cat >leak.c <<'END'
#include <shmem.h>
#include <stdlib.h>
int main(void)
{
    shmem_init();
    for (int i = 0; i < 9; i++)
        *(volatile char *)malloc(1000) = 1;
    shmem_finalize();
}
END
succeeds oshcc -fsanitize=address leak.c -o leak
expect_status 1 oshrun -n 1 ./leak
expect_in err 'SUMMARY: AddressSanitizer: [89]000 byte'
