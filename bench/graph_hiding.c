/*
 * How much of their time three uses hide. The steps are timed with blocking calls, and then in a
 * graph beside a computation that takes half as long again. What the launch and the wait add to
 * that computation, and what it is slowed by, is not hidden.
 */
#include "graph_bench.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_BYTES = 16 << 20, GRID = 2048, WORDS_IN_A_RUN = 4 };

/* A round has at least so much blocking work. */
#define ROUND_NS 20e6

static const char packed_path[] = "graph-bench.packed",
                  checkpoint_path[] = "graph-bench.checkpoint";

static int me, left, right;
static uint64_t *own, *halos; /* MOST_BYTES, and twice that. */
static uint64_t bytes, step;
static uint64_t told_bytes, arrivals, exchanges;

/* ---- The computation: a stencil that stays in the first cache ---- */

static double grids[2][GRID] = {{1}, {1}};

__attribute__((noinline)) static void compute(long sweeps)
{
    for (long sweep = 0; sweep < sweeps; sweep++)
        for (int i = 1; i < GRID - 1; i++)
            grids[~sweep & 1][i] = 1 + 0.25 * (grids[sweep & 1][i - 1] + grids[sweep & 1][i + 1]);
}

/* ---- Use 1: halos of a broadcast size ---- */

static void exchange_blocking(void)
{
    told_bytes = me == 0 ? bytes : 0;
    shmem_uint64_broadcast(SHMEM_TEAM_WORLD, &told_bytes, &told_bytes, 1, 0);
    shmem_sync_all();
    shmem_putmem_signal(halos, own, told_bytes, &arrivals, 1, SHMEM_SIGNAL_ADD, left);
    shmem_putmem_signal((char *)halos + MOST_BYTES, own, told_bytes, &arrivals, 1, SHMEM_SIGNAL_ADD,
                        right);
    shmem_signal_wait_until(&arrivals, SHMEM_CMP_GE, exchanges);
}

static shmemx_val_t build_exchange(shmemx_graph_t g)
{
    const shmemx_val_t size = shmemx_graph_broadcast(g, NOW, V(&told_bytes), V(&bytes), V(8), V(0));
    const shmemx_val_t ready = shmemx_graph_sync(g, NOW);

    shmemx_graph_put_signal(g, ready, V(halos), V(own), size, V(&arrivals), V(1), SHMEM_SIGNAL_ADD,
                            V(left));
    shmemx_graph_put_signal(g, ready, V((char *)halos + MOST_BYTES), V(own), size, V(&arrivals),
                            V(1), SHMEM_SIGNAL_ADD, V(right));
    return shmemx_graph_wait_until(g, NOW, V(&arrivals), SHMEM_CMP_GE, shmemx_graph_param(g, 0));
}

static bool is_part_of(const uint64_t *data, int pe)
{
    for (size_t i = 1; i < bytes / 8; i++)
        if (data[i] != i + (uint64_t)pe)
            return false;
    return data[0] == step;
}

static bool has_exchanged(uint64_t value)
{
    (void)value;
    return is_part_of(halos, right) && is_part_of(halos + MOST_BYTES / 8, left);
}

/* ---- Use 3: a packed file, which is its size and then the first word of each ascending run ----
 */

static void write_packed_file(void)
{
    FILE *file = me == 0 ? fopen(packed_path, "wb") : NULL;

    if (me != 0)
        return;
    require(file && fwrite(&bytes, 8, 1, file) == 1, "writing the packed file");
    for (uint64_t i = 0; i < bytes / 8; i += WORDS_IN_A_RUN)
        require(fwrite(&i, 8, 1, file) == 1, "writing the packed file");
    require(fclose(file) == 0, "closing the packed file");
}

static int unpack(const uint64_t *args, uint64_t *result)
{
    const uint64_t *packed = (const uint64_t *)args[0];
    uint64_t *contents = (uint64_t *)args[1];

    for (size_t i = 0; i < packed[0] / 8; i++)
        contents[i] = packed[1 + i / WORDS_IN_A_RUN] + i % WORDS_IN_A_RUN;
    *result = contents[0] = step;
    return 0;
}

static void inflate_blocking(void)
{
    uint64_t *packed = NULL, unused;

    if (me == 0) {
        const int file = open(packed_path, O_RDONLY);
        struct stat status;

        require(file >= 0 && fstat(file, &status) == 0, "opening the packed file");
        packed = malloc((size_t)status.st_size);
        require(packed && read(file, packed, (size_t)status.st_size) == status.st_size &&
                    !close(file),
                "reading the packed file");
        told_bytes = packed[0];
    }
    shmem_uint64_broadcast(SHMEM_TEAM_WORLD, &told_bytes, &told_bytes, 1, 0);

    void *contents = shmem_malloc(told_bytes);
    require(contents != NULL, "allocating");
    if (packed)
        (void)unpack((uint64_t[]){(uintptr_t)packed, (uintptr_t)contents}, &unused);
    free(packed);
    shmem_broadcastmem(SHMEM_TEAM_WORLD, contents, contents, told_bytes, 0);
    require(*(uint64_t *)contents == step, "the blocking broadcast");
    shmem_free(contents);
}

static shmemx_val_t build_inflate(shmemx_graph_t g)
{
    shmemx_val_t packed = NOW, is_read = NOW, unpacked = NOW;

    if (me == 0) {
        const shmemx_val_t file = shmemx_graph_open(g, NOW, V(packed_path), O_RDONLY);
        const shmemx_val_t size = shmemx_graph_size(g, NOW, file);

        packed = shmemx_graph_alloc(g, NOW, size, SHMEMX_GRAPH_PRIVATE);
        is_read = shmemx_graph_read(g, NOW, file, packed, size, V(0));
        shmemx_graph_close(g, is_read, file);
    }

    const shmemx_val_t size =
        shmemx_graph_broadcast(g, is_read, V(&told_bytes), packed, V(8), V(0));
    const shmemx_val_t contents = shmemx_graph_alloc(g, NOW, size, SHMEMX_GRAPH_SYMMETRIC);
    if (me == 0) {
        unpacked = shmemx_graph_call(g, NOW, unpack, 2, (shmemx_val_t[]){packed, contents});
        shmemx_graph_free(g, unpacked, packed);
    }
    shmemx_graph_broadcast(g, unpacked, contents, contents, size, V(0));
    return contents;
}

static bool has_inflated(uint64_t contents)
{
    return is_part_of((const uint64_t *)contents, 0);
}

/* ---- Use 4: a checkpoint ---- */

static void checkpoint_blocking(void)
{
    const int file = open(checkpoint_path, O_WRONLY | O_CREAT, 0666);

    require(file >= 0 && pwrite(file, own, bytes, (off_t)(me * bytes)) == (ssize_t)bytes &&
                fsync(file) == 0 && close(file) == 0,
            "writing the checkpoint");
    shmem_sync_all();
}

static shmemx_val_t build_checkpoint(shmemx_graph_t g)
{
    const shmemx_val_t file = shmemx_graph_open(g, NOW, V(checkpoint_path), O_WRONLY | O_CREAT);
    const shmemx_val_t written = shmemx_graph_write(g, NOW, file, V(own), V(bytes), V(me * bytes));

    return shmemx_graph_sync(g, shmemx_graph_close(g, written, file));
}

static bool has_checkpoint(uint64_t value)
{
    const int file = open(checkpoint_path, O_RDONLY);

    (void)value;
    return file >= 0 && pread(file, halos, bytes, (off_t)(right * bytes)) == (ssize_t)bytes &&
           close(file) == 0 && is_part_of(halos, right);
}

/* ---- Timing ---- */

typedef struct {
    const char *name;
    size_t sizes[3];
    void (*blocking)(void);
    shmemx_val_t (*build)(shmemx_graph_t g);
    bool (*is_right)(uint64_t value);
} use_t;

static const use_t uses[] = {
    {"1 halos", {64 << 10, 1 << 20, 16 << 20}, exchange_blocking, build_exchange, has_exchanged},
    {"3 inflate", {1 << 20, 4 << 20, 16 << 20}, inflate_blocking, build_inflate, has_inflated},
    {"4 checkpoint",
     {1 << 20, 4 << 20, 16 << 20},
     checkpoint_blocking,
     build_checkpoint,
     has_checkpoint}};

typedef enum { BLOCKING, GRAPH_ALONE, COMPUTATION, BOTH, WAYS } way_t;

/* Nanoseconds for each step, on the slowest PE. */
static double time_way(const use_t *use, shmemx_graph_t g, way_t way, long steps, long sweeps)
{
    static double elapsed;

    shmem_barrier_all();

    const double start = nanoseconds();
    for (long i = 0; i < steps; i++) {
        const bool has_graph = way == GRAPH_ALONE || way == BOTH;

        own[0] = ++step;
        exchanges += use->blocking == exchange_blocking && way != COMPUTATION ? 2 : 0;
        if (way == BLOCKING)
            use->blocking();
        require(!has_graph || shmemx_graph_launch(g, &exchanges) == 0, "launching");
        if (way == COMPUTATION || way == BOTH)
            compute(sweeps);
        if (has_graph)
            (void)value_of(g, SHMEMX_ALL);
    }
    elapsed = (nanoseconds() - start) / (double)steps;
    shmem_double_max_reduce(SHMEM_TEAM_WORLD, &elapsed, &elapsed, 1);
    return elapsed;
}

static double typical(const use_t *use, way_t way, long steps, long sweeps)
{
    double times[ROUNDS];

    for (int round = 0; round < ROUNDS; round++)
        times[round] = time_way(use, SHMEMX_GRAPH_INVALID, way, steps, sweeps);
    return median(times);
}

/* A short trial runs at another clock rate, so a second one is as long as a round. */
static long sweeps_for(const use_t *use, double wanted_ns, long steps)
{
    long sweeps = 100;

    for (int trial = 0; trial < 2; trial++)
        sweeps = 1 + (long)(wanted_ns * (double)sweeps /
                            typical(use, COMPUTATION, trial ? steps : 1, sweeps));
    return sweeps;
}

static void time_use(const use_t *use)
{
    shmemx_graph_t g = new_graph(bytes);
    const shmemx_val_t value = use->build(g);
    const long steps = 2 + (long)(ROUND_NS / typical(use, BLOCKING, 2, 0));
    const long sweeps = sweeps_for(use, 1.5 * typical(use, BLOCKING, steps, 0), steps);
    double times[WAYS][ROUNDS], hidden[ROUNDS];

    for (int round = 0; round < ROUNDS; round++) {
        for (way_t way = 0; way < WAYS; way++)
            times[way][round] = time_way(use, g, way, steps, sweeps);
        require(use->is_right(value_of(g, value)), use->name);
        hidden[round] =
            1 - (times[BOTH][round] - times[COMPUTATION][round]) / times[BLOCKING][round];
    }
    say("%-13s %9zu", use->name, (size_t)bytes >> 10);
    for (way_t way = 0; way < WAYS; way++)
        say(" %12.1f", median(times[way]) / 1000);
    say(" %7.1f%%\n", 100 * median(hidden));
    shmemx_graph_destroy(g);
}

void time_hiding(void)
{
    me = shmem_my_pe();
    left = (me + shmem_n_pes() - 1) % shmem_n_pes();
    right = (me + 1) % shmem_n_pes();
    own = shmem_malloc(MOST_BYTES);
    halos = shmem_calloc(2, MOST_BYTES);
    require(own && halos, "allocating");
    for (size_t i = 0; i < MOST_BYTES / 8; i++)
        own[i] = i + (uint64_t)me;
    say("Microseconds for each step\n%-13s %9s %12s %12s %12s %12s %8s\n", "use", "KiB", "blocking",
        "graph alone", "computation", "both", "hidden");
    for (const use_t *use = uses; use < uses + sizeof uses / sizeof uses[0]; use++) {
        for (size_t i = 0; i < sizeof use->sizes / sizeof use->sizes[0]; i++) {
            bytes = use->sizes[i];
            write_packed_file();
            time_use(use);
        }
    }
    require(me != 0 || (unlink(packed_path) == 0 && unlink(checkpoint_path) == 0), "cleaning up");
    shmem_free(own);
    shmem_free(halos);
}
