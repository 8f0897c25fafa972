/* Each kind of node, in each kind of memory. */
#include "../support/graphs.h"
#include "../support/job.h"

#include <fcntl.h>

enum { HALF = ARENA_BYTES / 2, SLICED_BYTES = (9 << 20) + 3 };

static uint64_t *words;

static uint64_t start_of_pattern(size_t bytes, uint64_t seed)
{
    unsigned char *data = pattern(bytes, seed);
    uint64_t value = 0;

    memcpy(&value, data, bytes < 8 ? bytes : 8);
    free(data);
    return value;
}

static void test_values(void)
{
    shmemx_graph_t g = new_graph(space, 0), empty = new_graph(space, 0);
    const shmemx_val_t x = shmemx_graph_param(g, 2);
    const shmemx_val_t y = shmemx_graph_offset(g, x, x, V(-3));
    const shmemx_val_t joined = shmemx_graph_join(g, 4, (shmemx_val_t[]){x, y, V(7), ALL});
    const shmemx_val_t of_none = shmemx_graph_join(g, 0, NULL);

    run(g, (uint64_t[]){0, 0, 5});
    CHECK(value_of(g, x) == 5 && value_of(g, y) == (uint64_t)-10);
    CHECK(value_of(g, joined) == 0 && value_of(g, of_none) == 0 &&
          value_of(g, V(-1)) == UINT64_MAX);
    CHECK(shmemx_graph_test(g, y, NULL) == 0 && shmemx_graph_error(g)[0] == '\0');
    run(empty, NULL);
    shmemx_graph_destroy(g);
    shmemx_graph_destroy(empty);
    shmemx_graph_destroy(SHMEMX_GRAPH_INVALID);
}

/* The local side is private memory, so that the arena has room for several slices. */
static void test_transfers(void)
{
    static const size_t sizes[] = {0, 1, 7, 8, 4099, 200001, SLICED_BYTES};
    uint64_t *signal = (uint64_t *)(arena + ARENA_BYTES) - 1;
    char *local = malloc(2 * (size_t)SLICED_BYTES), *back = local + SLICED_BYTES;
    shmemx_graph_t g = new_graph(space, 0);
    const shmemx_val_t bytes = shmemx_graph_param(g, 0), count = shmemx_graph_param(g, 1);
    const shmemx_val_t sent =
        shmemx_graph_put_signal(g, shmemx_graph_sync(g, NOW), V(arena + 1), V(local), bytes,
                                V(signal), V(1), SHMEM_SIGNAL_ADD, V(next));
    const shmemx_val_t first = shmemx_graph_get(g, sent, V(back), V(arena + 1), bytes, V(next));
    const shmemx_val_t seen = shmemx_graph_wait_until(g, NOW, V(signal), SHMEM_CMP_GE, count);

    CHECK(local != NULL);
    for (size_t i = 0; i < COUNT(sizes) - (npes > 3); i++) {
        fill(local, sizes[i], 10 * i + me);
        launch(g, (uint64_t[]){sizes[i], i + 1});
        CHECK(value_of(g, seen) == i + 1 && is_filled(arena + 1, sizes[i], 10 * i + previous));
        CHECK(value_of(g, first) == start_of_pattern(sizes[i], 10 * i + me));
        CHECK(value_of(g, sent) == sizes[i] && is_filled(back, sizes[i], 10 * i + me));
    }
    shmemx_graph_destroy(g);
    free(local);
}

static void test_atomics(void)
{
    static const struct {
        shmemx_op_t op;
        uint64_t operand, after;
    } steps[] = {{SHMEMX_OP_REPLACE, 12, 12},
                 {SHMEMX_OP_SUM, 3, 15},
                 {SHMEMX_OP_PROD, 4, 60},
                 {SHMEMX_OP_MIN, 50, 50},
                 {SHMEMX_OP_MIN, UINT64_MAX, 50},
                 {SHMEMX_OP_MAX, 7, 50},
                 {SHMEMX_OP_MAX, 1UL << 63 | 6, 1UL << 63 | 6},
                 {SHMEMX_OP_AND, 0xf, 6},
                 {SHMEMX_OP_OR, 9, 15},
                 {SHMEMX_OP_XOR, 5, 10},
                 {SHMEMX_OP_FETCH, 99, 10},
                 {SHMEMX_OP_FETCH, 0, 10}};
    enum { FACTORS = 20 };
    shmemx_graph_t g = new_graph(space, 0);
    shmemx_val_t olds[COUNT(steps)];
    uint64_t power = 1;

    clear_arena(16);
    for (size_t i = 0; i < COUNT(steps); i++)
        olds[i] = shmemx_graph_atomic(g, ALL, steps[i].op, V(words), V(steps[i].operand), V(next));
    shmemx_graph_atomic(g, NOW, SHMEMX_OP_REPLACE, V(&words[1]), V(1), V(me));

    const shmemx_val_t ready = shmemx_graph_sync(g, ALL);
    for (int i = 0; i < FACTORS; i++)
        shmemx_graph_atomic(g, ready, SHMEMX_OP_PROD, V(&words[1]), V(3), V(0));

    const shmemx_val_t product = shmemx_graph_atomic(g, shmemx_graph_sync(g, ALL), SHMEMX_OP_FETCH,
                                                     V(&words[1]), V(0), V(0));
    run(g, NULL);
    for (size_t i = 0; i < COUNT(steps); i++)
        CHECK(value_of(g, olds[i]) == (i ? steps[i - 1].after : 0));
    for (int i = 0; i < FACTORS * npes; i++)
        power *= 3;
    CHECK(value_of(g, product) == power);
    shmemx_graph_destroy(g);
}

/* Where a collective's source may be: in its dest, in symmetric memory, and in private memory. */
static char *source_in(int way, char *private)
{
    return way == 0 ? arena : way == 1 ? arena + HALF : private;
}

static void test_broadcasts(void)
{
    static const size_t sizes[] = {0, 3, 24, 25, 70001};
    enum { SOURCE, BYTES, ROOT };
    shmemx_graph_t g = new_graph(space, 0);
    const shmemx_val_t first =
        shmemx_graph_broadcast(g, NOW, V(arena), shmemx_graph_param(g, SOURCE),
                               shmemx_graph_param(g, BYTES), shmemx_graph_param(g, ROOT));
    char *private = malloc(sizes[COUNT(sizes) - 1]);

    for (size_t n = 0; n < 3 * COUNT(sizes); n++) {
        const size_t bytes = sizes[n / 3];
        const int root = (int)(n % npes);
        char *source = me == root ? source_in((int)(n % 3), private) : NULL, guard = (char)n;

        copy(arena + bytes, &guard, 1);
        if (source)
            fill(source, bytes, n);
        run(g, (uint64_t[]){(uintptr_t)source, bytes, root});
        CHECK(is_filled(arena, bytes, n) && holds(arena + bytes, &guard, 1));
        CHECK(value_of(g, first) == start_of_pattern(bytes, n));
    }
    shmemx_graph_destroy(g);
    free(private);
}

static void test_reductions(void)
{
    static const size_t counts[] = {0, 1, 6, 7, 300001};
    enum { MOST = 300001 };
    shmemx_graph_t g = new_graph(space, 0);
    int32_t *own = malloc(MOST * sizeof *own), *sums = malloc(MOST * sizeof *sums);
    const double term = 1.5 * me;
    const shmemx_val_t largest = shmemx_graph_reduce(g, NOW, V(arena + HALF - 8), V(&term), V(1),
                                                     SHMEMX_TYPE_DOUBLE, SHMEMX_OP_MAX);

    CHECK(own && sums);
    shmemx_graph_reduce(g, NOW, V(arena), shmemx_graph_param(g, 0), shmemx_graph_param(g, 1),
                        SHMEMX_TYPE_INT32, SHMEMX_OP_SUM);
    for (int n = 0; n < 3 * (int)COUNT(counts); n++) {
        const size_t count = counts[n / 3];
        char *source = source_in((n + me) % 3, (char *)own);

        for (int i = 0; i < (int)count; i++) {
            own[i] = me - i * n;
            sums[i] = npes * (npes - 1) / 2 - i * n * npes;
        }
        if (source != (char *)own)
            copy(source, own, count * sizeof *own);
        run(g, (uint64_t[]){(uintptr_t)source, count});
        CHECK(holds(arena, sums, count * sizeof *sums));
        CHECK(holds(&(uint64_t){value_of(g, largest)}, &(double){1.5 * (npes - 1)}, 8));
    }
    shmemx_graph_destroy(g);
    free(own);
    free(sums);
}

/* More than a ring holds, started in opposite orders, while the program uses the team too. */
static void test_many_collectives(void)
{
    enum { MANY = 150 };
    static int beside;
    shmemx_graph_t g = new_graph(space, 0);
    shmemx_val_t triggers[MANY], sums[MANY];
    uint64_t terms[MANY];

    for (int i = 0; i < MANY; i++)
        triggers[me % 2 ? MANY - 1 - i : i] = shmemx_graph_join(g, 1, (shmemx_val_t[]){ALL});
    for (int i = 0; i < MANY; i++) {
        terms[i] = i;
        sums[i] = shmemx_graph_reduce(g, triggers[i], V(&words[i]), V(&terms[i]), V(1),
                                      SHMEMX_TYPE_UINT64, SHMEMX_OP_SUM);
    }
    launch(g, NULL);
    launch(g, NULL);
    for (int i = 0; i < 5; i++) {
        beside = i;
        CHECK(shmem_int_sum_reduce(SHMEM_TEAM_WORLD, &beside, &beside, 1) == 0 &&
              beside == i * npes);
    }
    for (int i = 0; i < MANY; i++)
        CHECK(value_of(g, sums[i]) == (uint64_t)i * npes);
    shmemx_graph_destroy(g);
}

/* The arena holds two blocks. The third fits only because the first is freed before it. */
static void test_blocks(void)
{
    enum { BYTES = 4096 };
    shmemx_graph_t g = new_graph(space, 2 * (size_t)BYTES);
    const shmemx_val_t late =
        shmemx_graph_wait_until(g, NOW, V(words), SHMEM_CMP_GE, shmemx_graph_param(g, 0));
    const shmemx_val_t first =
        shmemx_graph_alloc(g, me == 0 ? late : NOW, V(BYTES), SHMEMX_GRAPH_SYMMETRIC);
    const shmemx_val_t second = shmemx_graph_alloc(g, NOW, V(BYTES), SHMEMX_GRAPH_SYMMETRIC);
    shmemx_graph_free(g, shmemx_graph_put(g, NOW, first, V(arena + BYTES), V(BYTES), V(next)),
                      first);
    const shmemx_val_t third = shmemx_graph_alloc(g, NOW, V(BYTES - 1), SHMEMX_GRAPH_SYMMETRIC);
    const shmemx_val_t nothing = shmemx_graph_alloc(g, NOW, V(0), SHMEMX_GRAPH_PRIVATE);

    shmemx_graph_put(g, NOW, second, V(arena + BYTES), V(BYTES), V(next));
    shmemx_graph_sync(g, ALL);
    clear_arena(8);
    for (uint64_t n = 1; n <= 3; n++) {
        char got[BYTES];

        fill(arena + BYTES, BYTES, 10 * n + me);
        launch(g, &n);
        shmem_signal_set(words, n, me);
        CHECK(value_of(g, ALL) == 0 && value_of(g, nothing) != 0);
        CHECK(value_of(g, third) == value_of(g, first) &&
              value_of(g, second) != value_of(g, first));
        CHECK(is_filled((void *)value_of(g, second), BYTES, 10 * n + previous));

        /* A block is symmetric for ordinary calls too. */
        shmem_getmem(got, (void *)value_of(g, second), BYTES, next);
        CHECK(is_filled(got, BYTES, 10 * n + me));
        shmem_barrier_all();
    }
    shmemx_graph_destroy(g);
}

/* It has more than one piece even from GPU memory, and the read asks for more than there is. */
static void test_large_file(void)
{
    enum { BYTES = (4 << 20) + 77, START = 5 };
    FILE *file = tmpfile();
    shmemx_graph_t g = new_graph(space, 0);

    CHECK(file != NULL);

    const shmemx_val_t written =
        shmemx_graph_write(g, NOW, V(fileno(file)), V(arena), V(BYTES), V(START));
    const shmemx_val_t count =
        shmemx_graph_read(g, written, V(fileno(file)), V(arena + HALF), V(HALF), V(START));
    fill(arena, BYTES, me);
    run(g, NULL);
    CHECK(value_of(g, written) == BYTES && value_of(g, count) == BYTES);
    CHECK(is_filled(arena + HALF, BYTES, me) && fclose(file) == 0);
    shmemx_graph_destroy(g);
}

/* Destroys the team afterwards. */
static void run_on_team(shmem_team_t team, int first_pe)
{
    const int rank = shmem_team_my_pe(team), size = shmem_team_n_pes(team);
    const uint64_t own = me;
    shmemx_graph_t g;

    CHECK(shmemx_graph_create(team, space, 1000 * (size_t)(1 + first_pe), &g) == 0);

    const shmemx_val_t block = shmemx_graph_alloc(g, NOW, V(8), SHMEMX_GRAPH_SYMMETRIC);
    const shmemx_val_t root = shmemx_graph_broadcast(g, NOW, V(words), V(&own), V(8), V(0));
    shmemx_graph_put(g, NOW, block, V(&own), V(8), V((rank + 1) % size));
    shmemx_graph_sync(g, ALL);
    run(g, NULL);
    CHECK(value_of(g, root) == (uint64_t)first_pe);
    CHECK(holds(
        (void *)value_of(g, block),
        &(uint64_t){shmem_team_translate_pe(team, (rank + size - 1) % size, SHMEM_TEAM_WORLD)}, 8));
    shmemx_graph_destroy(g);
    shmem_team_destroy(team);
}

/* Two teams at once, one of them backwards, and then one with a list. */
static void test_teams(void)
{
    const int evens = (npes + 1) / 2, odds = npes / 2;
    shmem_team_t even, odd = SHMEM_TEAM_INVALID;

    CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, 2 * evens - 2, -2, evens, NULL, 0, &even) ==
          0);
    CHECK(!odds || shmem_team_split_strided(SHMEM_TEAM_WORLD, 1, 2, odds, NULL, 0, &odd) == 0);
    run_on_team(me % 2 ? odd : even, me % 2 ? 1 : 2 * evens - 2);
    shmem_barrier_all();
    run_on_team(create_listed_team(), npes > 1);
}

static void *use_own_graph(void *graph)
{
    for (uint64_t n = 0; n < 20; n++)
        run(graph, &n);
    return NULL;
}

static void test_threads(void)
{
    enum { THREADS = 3 };
    shmemx_graph_t graphs[THREADS];
    pthread_t threads[THREADS];

    clear_arena(THREADS * sizeof *words);
    for (int i = 0; i < THREADS; i++) {
        shmemx_graph_t g = graphs[i] = new_graph(space, 0);

        shmemx_graph_sync(g, shmemx_graph_atomic(g, NOW, SHMEMX_OP_SUM, V(&words[i]),
                                                 shmemx_graph_param(g, 0), V(next)));
        CHECK(pthread_create(&threads[i], NULL, use_own_graph, g) == 0);
    }
    for (int i = 0; i < THREADS; i++) {
        CHECK(pthread_join(threads[i], NULL) == 0 && holds(&words[i], &(uint64_t){190}, 8));
        shmemx_graph_destroy(graphs[i]);
    }
}

int main(int argc, char **argv)
{
    void (*const tests[])(void) = {
        test_values,           test_transfers, test_atomics,    test_broadcasts, test_reductions,
        test_many_collectives, test_blocks,    test_large_file, test_teams,      test_threads};
    static uint64_t finished;

    start_job(argc, argv);
    words = (uint64_t *)arena;
    for (size_t i = 0; i < COUNT(tests); i++) {
        tests[i]();
        shmem_barrier_all();
    }

    /* Finalizing waits for a launch that nobody asked about. */
    shmemx_graph_t g = new_graph(space, 100);
    shmemx_graph_atomic(g, shmemx_graph_sync(g, NOW), SHMEMX_OP_SUM, V(&finished), V(1), V(me));
    launch(g, NULL);
    CHECK(finish_job() == EXIT_SUCCESS && finished == 1);
    return EXIT_SUCCESS;
}
