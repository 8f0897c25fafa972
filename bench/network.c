/*
 * The cost of calls between 2 PEs on different nodes. Prints "name nanoseconds -" rows. Builds with
 * any library's oshcc; one with no put-with-signal does a put, a fence and a put in its place.
 */
#include "rounds.h"

#include <string.h>

enum { LARGE = 1 << 20, WORDS = 4096 };

static long *words;
static uint64_t *flag;
static char *source, *dest;
static int me;
static long count, wrong;

static void put_and_quiet(long calls)
{
    for (long i = 0; i < calls; i++) {
        if (++count, me == 0) {
            shmem_long_p(words, count, 1);
            shmem_quiet();
        }
    }
}

static void get(long calls)
{
    for (long i = me ? calls : 0; i < calls; i++)
        wrong |= shmem_long_g(words, 1) ^ count;
}

static void fetch_add(long calls)
{
    for (long i = 0; i < calls; i++, count++)
        if (me == 0)
            wrong |= shmem_long_atomic_fetch_add(words, 1, 1) ^ count;
}

static void barrier(long calls)
{
    for (long i = 0; i < calls; i++)
        shmem_barrier_all();
}

/* Each word gets its index plus a number that differs from round to round. */
static void put_many(long calls)
{
    count++;
    for (long i = me ? calls : 0; i < calls; i++)
        shmem_long_p(&words[i % WORDS], count + i % WORDS, 1);
}

static void put_large(long calls)
{
    for (long i = me ? calls : 0; i < calls; i++)
        shmem_putmem(dest, source, LARGE, 1);
}

static void get_large(long calls)
{
    for (long i = me ? calls : 0; i < calls; i++)
        shmem_getmem(dest, source, LARGE, 1);
}

static void send(long value)
{
#if SHMEM_MAJOR_VERSION * 100 + SHMEM_MINOR_VERSION >= 105
    shmem_long_put_signal(words, &value, 1, flag, (uint64_t)value, SHMEM_SIGNAL_SET, 1 - me);
#else
    shmem_long_put(words, &value, 1, 1 - me);
    shmem_fence();
    shmem_uint64_p(flag, (uint64_t)value, 1 - me);
#endif
}

static void ping_pong(long calls)
{
    for (long i = 0; i < calls; i++) {
        if (++count, me == 0)
            send(count);
        shmem_uint64_wait_until(flag, SHMEM_CMP_GE, (uint64_t)count);
        wrong |= *words ^ count;
        if (me == 1)
            send(count);
    }
}

int main(void)
{
    shmem_init();
    me = shmem_my_pe();
    words = shmem_calloc(WORDS, sizeof *words);
    flag = shmem_calloc(1, sizeof *flag);
    source = shmem_malloc(LARGE);
    dest = shmem_calloc(1, LARGE);
    require(shmem_n_pes() == 2 && words && flag && source && dest, "2 PEs and their memory");
    require(!shmem_ptr(words, 1 - me), "the PEs must not share memory");
    for (size_t i = 0; i < LARGE; i++)
        source[i] = (char)(i * 7 + 1);

    measure("put_quiet", put_and_quiet, NULL);
    require(me == 0 || *words == count, "put_quiet");
    measure("get", get, NULL);
    measure("fetch_add", fetch_add, NULL);
    measure("barrier_all", barrier, NULL);
    measure("signal_pingpong", ping_pong, NULL);
    measure("put_8_streamed", put_many, NULL);
    for (long i = 0; i < 2 && me == 1; i++)
        require(words[i] == count + i, "put_8_streamed");
    measure("put_1048576", put_large, NULL);
    measure("get_1048576", get_large, NULL);
    require(memcmp(dest, source, LARGE) == 0, "the large put or get");
    require(!wrong, "a value that was fetched or signalled");
    shmem_finalize();
    return 0;
}
