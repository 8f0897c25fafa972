/*
 * Collectives between nodes, each called after a barrier and checked. Prints "name nanoseconds -"
 * rows: the mean of the PEs' median times. It has the names of OpenSHMEM 1.4, for any library.
 */
#include "timing.h"

enum { LARGE = 1 << 17, CALLS = 101, SYNC_WORDS = 1024 };

typedef struct {
    const char *name;
    void (*call)(size_t count);
    long (*expected)(long round, size_t share);
    int is_dest_wide, is_source_wide; /* That array has a share for each PE. */
} collective_t;

static long *source, *dest, *work, *sync_words;
static int me, npes;

static void broadcast(size_t count)
{
    shmem_broadcast64(dest, source, count, 0, 0, 0, npes, sync_words);
}

static void sum(size_t count)
{
    shmem_long_sum_to_all(dest, source, (int)count, 0, 0, npes, work, sync_words);
}

static void fcollect(size_t count)
{
    shmem_fcollect64(dest, source, count, 0, 0, npes, sync_words);
}

static void alltoall(size_t count)
{
    shmem_alltoall64(dest, source, count, 0, 0, npes, sync_words);
}

/* Each PE's source holds the round plus its number. */
static long of_sender(long round, size_t share)
{
    return round + (long)share;
}

static long of_all(long round, size_t share)
{
    return (round + (long)share) * npes + (long)npes * (npes - 1) / 2;
}

static double time_call(const collective_t *collective, size_t count, long round)
{
    const size_t shares = collective->is_dest_wide ? (size_t)npes : 1;

    for (size_t i = 0; i < (collective->is_source_wide ? (size_t)npes : 1) * count; i++)
        source[i] = round + me;
    shmem_barrier_all();

    const double start = nanoseconds();
    collective->call(count);

    const double time = nanoseconds() - start;
    shmem_barrier_all();
    for (size_t share = 0; share < shares && (collective->call != broadcast || me != 0); share++) {
        const long expected = collective->expected(round, share);
        long wrong = 0;

        for (size_t i = share * count; i < (share + 1) * count; i++)
            wrong |= dest[i] ^ expected;
        require(!wrong, collective->name);
    }
    return time;
}

static void measure(const collective_t *collective, size_t count)
{
    static double own_median;
    double times[CALLS], total = 0;

    for (int round = 0; round < CALLS; round++)
        times[round] = time_call(collective, count, round);
    own_median = median_of(times, CALLS);
    shmem_barrier_all();
    for (int pe = 0; pe < npes && me == 0; pe++)
        total += shmem_double_g(&own_median, pe);
    if (me == 0)
        printf("%s_%zu %.0f -\n", collective->name, count * sizeof(long), total / npes);
    shmem_barrier_all();
}

int main(void)
{
    static const collective_t collectives[] = {{"broadcast", broadcast, of_sender, 0, 0},
                                               {"sum", sum, of_all, 0, 0},
                                               {"fcollect", fcollect, of_sender, 1, 0},
                                               {"alltoall", alltoall, of_sender, 1, 1}};

    shmem_init();
    me = shmem_my_pe();
    npes = shmem_n_pes();
    source = shmem_calloc((size_t)npes * LARGE, sizeof(long));
    dest = shmem_calloc((size_t)npes * LARGE, sizeof(long));
    work = shmem_calloc(LARGE, sizeof(long));
    sync_words = shmem_malloc(SYNC_WORDS * sizeof(long));
    require(source && dest && work && sync_words, "the memory");
    for (int i = 0; i < SYNC_WORDS; i++)
        sync_words[i] = SHMEM_SYNC_VALUE;
    for (size_t i = 0; i < sizeof collectives / sizeof *collectives; i++) {
        measure(&collectives[i], 1);
        measure(&collectives[i], LARGE);
    }
    shmem_finalize();
    return 0;
}
