/*
 * A CPU's collectives on ordinary memory, beside the same on the symmetric heap as the floor.
 * Before each call the source is rewritten, and after it all of dest is checked, as a program would
 * use it. Prints "name nanoseconds floor" rows, of the calls alone.
 */
#include "timing.h"

#include <shmemx.h>

enum { MOST = 1 << 23, MOST_CALLS = 2001, MOST_PES = 256 };

typedef struct {
    const char *name;
    int (*call)(long *dest, const long *source, size_t count);
    int is_dest_wide, is_source_wide, sums; /* A wide array has a share for each PE. */
} collective_t;

static int me, npes;

static int broadcast(long *dest, const long *source, size_t count)
{
    return shmem_long_broadcast(SHMEM_TEAM_WORLD, dest, source, count, 0);
}

static int fcollect(long *dest, const long *source, size_t count)
{
    return shmem_long_fcollect(SHMEM_TEAM_WORLD, dest, source, count);
}

static int alltoall(long *dest, const long *source, size_t count)
{
    return shmem_long_alltoall(SHMEM_TEAM_WORLD, dest, source, count);
}

static int alltoallv(long *dest, const long *source, size_t count)
{
    size_t counts[MOST_PES];

    for (int pe = 0; pe < npes; pe++)
        counts[pe] = count;
    return shmemx_alltoallv(SHMEM_TEAM_WORLD, dest, MOST, counts, source, counts, sizeof *dest);
}

static int sum(long *dest, const long *source, size_t count)
{
    return shmem_long_sum_reduce(SHMEM_TEAM_WORLD, dest, source, count);
}

static int reducescatter(long *dest, const long *source, size_t count)
{
    return shmemx_long_sum_reducescatter(SHMEM_TEAM_WORLD, dest, source, count);
}

/* Each PE's source holds the round plus its number. Returns the slowest PE's time. */
static double time_call(const collective_t *collective, long *arrays, size_t count, long round)
{
    long *source = arrays, *dest = arrays + MOST, wrong = 0;

    for (size_t i = 0; i < (collective->is_source_wide ? (size_t)npes : 1) * count; i++)
        source[i] = round + me;
    shmem_barrier_all();

    const double start = nanoseconds();
    const int status = collective->call(dest, source, count);
    double time = nanoseconds() - start;

    for (long share = 0; share < (collective->is_dest_wide ? npes : 1); share++) {
        const long expected =
            collective->sums ? round * npes + npes * (npes - 1L) / 2 : round + share;

        for (size_t i = 0; i < count; i++)
            wrong |= dest[(size_t)share * count + i] ^ expected;
    }
    require(status == 0 && !wrong &&
                shmem_double_max_reduce(SHMEM_TEAM_WORLD, &time, &time, 1) == 0,
            collective->name);
    return time;
}

/* `bytes` is the size of the larger array. */
static void measure(const collective_t *collective, long *ordinary, long *symmetric, size_t bytes)
{
    static double times[MOST_CALLS], floors[MOST_CALLS];
    const size_t shares = collective->is_dest_wide || collective->is_source_wide ? (size_t)npes : 1;
    const size_t count = (bytes / sizeof(long) + shares - 1) / shares;
    const size_t calls = bytes <= 1 << 16 ? MOST_CALLS : ROUNDS + (1 << 27) / bytes;

    for (size_t call = 0; call < calls; call++) {
        floors[call] = time_call(collective, symmetric, count, (long)call);
        times[call] = time_call(collective, ordinary, count, (long)call);
    }
    if (me == 0)
        printf("%s_%zu %.0f %.0f\n", collective->name, bytes, median_of(times, calls),
               median_of(floors, calls));
}

int main(void)
{
    static const collective_t collectives[] = {{"broadcast", broadcast, 0, 0, 0},
                                               {"fcollect", fcollect, 1, 0, 0},
                                               {"alltoall", alltoall, 1, 1, 0},
                                               {"alltoallv", alltoallv, 1, 1, 0},
                                               {"sum", sum, 0, 0, 1},
                                               {"reducescatter", reducescatter, 0, 1, 1}};
    static const size_t sizes[] = {8, 1 << 10, 1 << 16, 1 << 20, 1 << 25};

    shmem_init();
    me = shmem_my_pe();
    npes = shmem_n_pes();

    long *symmetric = shmem_calloc(2, MOST * sizeof(long)),
         *ordinary = calloc(2, MOST * sizeof(long));
    require(symmetric && ordinary && npes <= MOST_PES, "the memory, and at most 256 PEs");
    for (size_t i = 0; i < sizeof collectives / sizeof *collectives; i++)
        for (size_t size = 0; size < sizeof sizes / sizeof *sizes; size++)
            measure(&collectives[i], ordinary, symmetric, sizes[size]);
    free(ordinary);
    shmem_finalize();
    return 0;
}
