/*
 * Asynchronous graphs: what a relaunch costs, how they scale, and how much of their time they hide
 * behind computation. All results are checked.
 *
 *     oshrun -n 2 graph [relaunch | collectives | scaling | hiding]
 *
 * Hiding needs a spare core for each PE, and writes two files in the working folder.
 */
#include "graph_bench.h"

#include <malloc.h>
#include <stdatomic.h>

enum { NODES_IN_A_ROUND = 100000, MOST_NODES = 1000000 };

static uint64_t *cells, counter;
static int next;

/* ---- Counting the allocations of all threads ---- */

static atomic_long allocations;

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*,*-inconsistent-declaration-parameter-name) */
#define COUNTED(name, inner, parameters, ...)                             \
    void *__libc_##inner parameters;                                      \
    void *name parameters                                                 \
    {                                                                     \
        atomic_fetch_add_explicit(&allocations, 1, memory_order_relaxed); \
        return __libc_##inner(__VA_ARGS__);                               \
    }
COUNTED(malloc, malloc, (size_t bytes), bytes)
COUNTED(calloc, calloc, (size_t count, size_t size), count, size)
COUNTED(realloc, realloc, (void *old, size_t bytes), old, bytes)
COUNTED(aligned_alloc, memalign, (size_t alignment, size_t bytes), alignment, bytes)
/* NOLINTEND(*-reserved-identifier,cert-dcl*,*-inconsistent-declaration-parameter-name) */
#endif

/* ---- Shapes. Each adds one node to the one before, and starts from the launch's number. ---- */

static int add_one(const uint64_t *args, uint64_t *result)
{
    *result = args[0] + 1;
    return 0;
}

static shmemx_val_t add_offset(shmemx_graph_t g, shmemx_val_t before, int i)
{
    (void)i;
    return shmemx_graph_offset(g, before, V(1), V(1));
}

static shmemx_val_t add_call(shmemx_graph_t g, shmemx_val_t before, int i)
{
    (void)i;
    return shmemx_graph_call(g, NOW, add_one, 1, &before);
}

static shmemx_val_t add_chained_put(shmemx_graph_t g, shmemx_val_t before, int i)
{
    return shmemx_graph_put(g, before, V(&cells[i]), V(&counter), V(sizeof counter), V(next));
}

static shmemx_val_t add_put(shmemx_graph_t g, shmemx_val_t before, int i)
{
    (void)add_chained_put(g, NOW, i);
    return before;
}

static shmemx_val_t add_atomic(shmemx_graph_t g, shmemx_val_t before, int i)
{
    return shmemx_graph_atomic(g, before, SHMEMX_OP_REPLACE, V(&cells[i]), V(7), V(next));
}

static bool has_counted(uint64_t last, int nodes)
{
    return last == counter + (uint64_t)nodes;
}

static bool has_put(uint64_t last, int nodes)
{
    (void)last;
    for (int i = 0; i < nodes; i++)
        if (cells[i] != counter)
            return false;
    return true;
}

static bool has_swapped(uint64_t last, int nodes)
{
    return last == 7 && cells[0] == 7 && cells[nodes - 1] == 7;
}

typedef struct {
    const char *name;
    shmemx_val_t (*add)(shmemx_graph_t g, shmemx_val_t before, int i);
    bool (*is_right)(uint64_t last, int nodes);
} shape_t;

static const shape_t shapes[] = {{"chain of offsets", add_offset, has_counted},
                                 {"independent 8 B puts", add_put, has_put},
                                 {"chain of 8 B puts", add_chained_put, has_put},
                                 {"chain of atomics", add_atomic, has_swapped},
                                 {"chain of callbacks", add_call, has_counted}};
enum { SHAPES = sizeof shapes / sizeof shapes[0] };

typedef struct {
    double build_ns, bytes, relaunch_ns; /* For each node. Building includes the first launch. */
    long allocations;
} cost_t;

static double bytes_in_use(void)
{
    const struct mallinfo2 info = mallinfo2();

    return (double)(info.uordblks + info.hblkhd);
}

static double relaunch(shmemx_graph_t g, int launches)
{
    const double start = nanoseconds();

    for (int i = 0; i < launches; i++) {
        counter++;
        run(g, &counter);
    }
    return (nanoseconds() - start) / launches;
}

static cost_t measure(const shape_t *shape, int nodes)
{
    const int launches = has_one_node() ? NODES_IN_A_ROUND / nodes + 1 : 1;
    double builds[ROUNDS], relaunches[ROUNDS];
    cost_t cost = {0};

    for (int round = 0; round < ROUNDS; round++) {
        shmemx_graph_t g = new_graph(0);

        /* Else small graphs would reuse warm pages, and only large ones pay for new ones. */
        (void)malloc_trim(0);

        const double bytes = bytes_in_use(), start = nanoseconds();
        shmemx_val_t last = shmemx_graph_param(g, 0);

        for (int i = 0; i < nodes; i++)
            last = shape->add(g, last, i);
        (void)relaunch(g, 1);
        builds[round] = (nanoseconds() - start) / nodes;
        cost.bytes = (bytes_in_use() - bytes) / nodes;
        shmem_barrier_all();

        const long before = atomic_load_explicit(&allocations, memory_order_relaxed);
        relaunches[round] = relaunch(g, launches) / nodes;
        cost.allocations += atomic_load_explicit(&allocations, memory_order_relaxed) - before;
        shmem_barrier_all();
        require(shape->is_right(value_of(g, last), nodes), shape->name);
        shmemx_graph_destroy(g);
    }
    cost.build_ns = median(builds);
    cost.relaunch_ns = median(relaunches);
    return cost;
}

static void time_relaunches(void)
{
    say("Launch and wait, ns for each node\n%-22s %8s %8s %8s %12s\n", "nodes", "10", "100", "1000",
        "allocations");
    for (const shape_t *shape = shapes; shape < shapes + SHAPES; shape++) {
        const cost_t few = measure(shape, 10), some = measure(shape, 100),
                     many = measure(shape, 1000);

        say("%-22s %8.1f %8.1f %8.1f %12ld\n", shape->name, few.relaunch_ns, some.relaunch_ns,
            many.relaunch_ns, few.allocations + some.allocations + many.allocations);
    }
}

static void time_scaling(void)
{
    say("For each node, of 10,000, 100,000 and 1,000,000\n%-22s %20s %20s %20s\n", "", "build, ns",
        "relaunch, ns", "memory, bytes");
    for (const shape_t *shape = shapes; shape < shapes + SHAPES; shape++) {
        const cost_t a = measure(shape, MOST_NODES / 100), b = measure(shape, MOST_NODES / 10),
                     c = measure(shape, MOST_NODES);

        say("%-22s %6.0f %6.0f %6.0f %6.1f %6.1f %6.1f %6.0f %6.0f %6.0f\n", shape->name,
            a.build_ns, b.build_ns, c.build_ns, a.relaunch_ns, b.relaunch_ns, c.relaunch_ns,
            a.bytes, b.bytes, c.bytes);
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*time)(void);
    } parts[] = {{"relaunch", time_relaunches},
                 {"collectives", time_collectives},
                 {"hiding", time_hiding},
                 {"scaling", time_scaling}};
    int done = 0;

    shmem_init();
    next = (shmem_my_pe() + 1) % shmem_n_pes();
    cells = shmem_calloc(MOST_NODES, sizeof *cells);
    require(cells != NULL, "allocating");
    for (size_t i = 0; i < sizeof parts / sizeof parts[0]; i++) {
        if (argc == 1 || strcmp(argv[1], parts[i].name) == 0) {
            parts[i].time();
            done++;
        }
    }
    require(done > 0, "the argument is not relaunch, collectives, scaling or hiding");
    shmem_free(cells);
    shmem_finalize();
    return 0;
}
