/* What a collective node costs, beside the blocking call. */
#include "graph_bench.h"

enum { SYNC, BROADCAST, REDUCE, MOST_BYTES = 16 << 20, CHAIN = 100 };

typedef struct {
    const char *name;
    int kind;
    size_t bytes;
} case_t;

static long *dest, *source;

static shmemx_val_t add(shmemx_graph_t g, const case_t *what, shmemx_val_t after, long *to)
{
    if (what->kind == SYNC)
        return shmemx_graph_sync(g, after);
    if (what->kind == BROADCAST)
        return shmemx_graph_broadcast(g, after, V(to), V(source), V(what->bytes), V(0));
    return shmemx_graph_reduce(g, after, V(to), V(source), V(what->bytes / sizeof(long)),
                               SHMEMX_TYPE_INT64, SHMEMX_OP_SUM);
}

static void call(const case_t *what)
{
    const size_t count = what->bytes / sizeof(long);

    if (what->kind == SYNC)
        shmem_sync_all();
    else if (what->kind == BROADCAST)
        require(shmem_long_broadcast(SHMEM_TEAM_WORLD, dest, source, count, 0) == 0, what->name);
    else
        require(shmem_long_sum_reduce(SHMEM_TEAM_WORLD, dest, source, count) == 0, what->name);
}

typedef enum { BLOCKING, CHAINED, INDEPENDENT } way_t;

/* Returns the microseconds for each collective. */
static double measure(const case_t *what, way_t way)
{
    const size_t count = what->bytes / sizeof(long);
    const int nodes = what->bytes <= MOST_BYTES / CHAIN ? CHAIN : 1;
    shmemx_graph_t g = new_graph(0);
    shmemx_val_t last = NOW;
    double times[ROUNDS];

    for (int i = 0; i < nodes; i++)
        last = way == INDEPENDENT ? add(g, what, NOW, dest + (size_t)i * count)
                                  : add(g, what, last, dest);
    memset(dest, 0, what->bytes);
    for (int round = 0; round < ROUNDS; round++) {
        shmem_barrier_all();

        const double start = nanoseconds();
        for (int i = 0; way == BLOCKING && i < nodes; i++)
            call(what);
        if (way != BLOCKING)
            run(g, NULL);
        shmem_sync_all();
        times[round] = (nanoseconds() - start) / nodes / 1e3;
    }
    for (size_t i = 0; i < count; i++)
        require(dest[i] == source[i] * (what->kind == REDUCE ? shmem_n_pes() : 1), what->name);
    shmemx_graph_destroy(g);
    return median(times);
}

void time_collectives(void)
{
    static const case_t cases[] = {{"sync", SYNC, 0},
                                   {"broadcast", BROADCAST, 8},
                                   {"broadcast", BROADCAST, 64 << 10},
                                   {"broadcast", BROADCAST, MOST_BYTES},
                                   {"sum", REDUCE, 8},
                                   {"sum", REDUCE, 64 << 10},
                                   {"sum", REDUCE, MOST_BYTES}};

    dest = shmem_malloc(MOST_BYTES);
    source = shmem_malloc(MOST_BYTES);
    require(dest && source, "allocating");
    for (size_t i = 0; i < MOST_BYTES / sizeof(long); i++)
        source[i] = (long)i + 1;
    say("For each collective, us\n%-10s %10s %12s %12s %12s\n", "", "bytes", "blocking",
        "in a chain", "independent");
    for (const case_t *what = cases; what < cases + sizeof cases / sizeof cases[0]; what++) {
        const double blocking = measure(what, BLOCKING), chained = measure(what, CHAINED),
                     independent = measure(what, INDEPENDENT);

        say("%-10s %10zu %12.2f %12.2f %12.2f\n", what->name, what->bytes, blocking, chained,
            independent);
    }
    shmem_free(dest);
    shmem_free(source);
}
