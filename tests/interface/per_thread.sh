#!/usr/bin/env bash
# With CUDA_API_PER_THREAD_DEFAULT_STREAM, each routine that takes a stream turns 0 into the thread's.
# shellcheck source=tests/support/common.sh
. "${source_dir:?}/tests/support/common.sh"

read -ra flags <<<"$test_flags"
per_thread=(-DCUDA_API_PER_THREAD_DEFAULT_STREAM -pedantic -Wall -Wextra -Wshadow -Werror)

# Prints the name of each declaration, or of each wrapper that passes on its parameters in order.
list_routines() {
    oshcc "$@" -E -P -x c - <<<'#include <shmemx.h>' | tr '\n' ' ' | awk -v RS=';' '
        !match($0, /[a-z0-9_]+ *\([^()]*CUstream_st \*stream\)/) { next }
        {
            name = parameters = substr($0, RSTART, RLENGTH)
            body = substr($0, RSTART + RLENGTH)
            sub(/ *\(.*/, "", name)
            sub(/^halyard_per_thread/, "shmemx", name)
            gsub(/^[^(]*\(|\[3\]|\)/, "", parameters)
            count = split(parameters, each, ",")
            wanted = ""
            for (i = 1; i < count; i++) {
                sub(/.*[ *]/, "", each[i])
                wanted = wanted each[i] ","
            }
            gsub(/ /, "", body)
            routine = substr(name, length("shmemx") + 1) "(" wanted "halyard_stream(stream))"
            if (body == "")
                print "declared", name
            else if (index(body, routine))
                print "wrapped", name
        }'
}
list_routines | sed -n 's/^declared shmemx/shmemx/p' | sort >declared
{
    list_routines "${per_thread[@]}" | sed -n 's/^wrapped //p'
    oshcc "${per_thread[@]}" -E -dM -x c - <<<'#include <shmemx.h>' |
        sed -En 's/^#define (\w+)\(dest,value,pe,stream\) \1\(dest, value, pe, halyard_stream.*/\1/p'
} | sort >wrapped
(($(wc -l <declared) > 500)) || fail "the routines were not found"
diff declared wrapped || fail "the routines marked < have no wrapper in halyard/per_thread.h"

cat >caller.c <<'END'
#include <pshmemx.h>
#include <stddef.h>
void call_all(void)
{
    void (*by_address)(long *, long, int, struct CUstream_st *) = shmemx_long_p_on_stream;

    shmemx_long_p_on_stream(NULL, 1, 0, NULL);
    shmemx_long_p_on_stream(NULL, 2, 0, (struct CUstream_st *)1);
    by_address(NULL, 3, 0, NULL);
    shmemx_quiet_on_stream(NULL);
}
END
# It stands in for the library as a profiler would.
cat >main.c <<'END'
#include <shmemx.h>
#include <stdio.h>
void call_all(void);
void shmemx_long_p_on_stream(long *dest, long value, int pe, struct CUstream_st *stream)
{
    printf("p %ld: %zu\n", value + pe + !!dest, (size_t)stream);
}
void shmemx_quiet_on_stream(struct CUstream_st *stream)
{
    printf("quiet: %zu\n", (size_t)stream);
}
int main(void)
{
    call_all();
    shmemx_long_p_on_stream(NULL, 4, 0, NULL);
    return 0;
}
END
for compiler in 'oshcc -O0' 'oshc++ -O2'; do
    read -ra command <<<"$compiler"
    succeeds "${command[0]}" "${flags[@]}" "${command[1]}" "${per_thread[@]}" -c caller.c
    succeeds "${command[0]}" "${flags[@]}" main.c caller.o -o program
    succeeds ./program
    expect_sorted_output $'p 1: 2\np 2: 1\np 3: 2\np 4: 0\nquiet: 2'
done
