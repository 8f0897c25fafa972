/* How the cost of blocks, teams, forests and graphs grows. The arguments name the cases. */
#include "growth.h"
#include "../support/graphs.h"

enum { MOST = 40000 };

static void *objects[MOST];
static uint64_t words[MOST], seed = 1;

static void shuffle(int count)
{
    for (int i = count - 1; i > 0; i--) {
        const size_t other = next_random(&seed) % (size_t)(i + 1);
        void *object = objects[i];

        objects[i] = objects[other];
        objects[other] = object;
    }
}

static void free_all(int count)
{
    shuffle(count);
    for (int i = 0; i < count; i++) {
        CHECK(objects[i] != NULL);
        shmem_free(objects[i]);
    }
}

/* Each block leaves a gap that is large enough for the next, but has the wrong alignment. */
static void aligned(int count)
{
    for (int i = 0; i < count; i++)
        objects[i] = shmem_align(i % 2 ? 512 : 1024, 70);
    free_all(count);
}

static void resized(int count)
{
    for (int i = 0; i < count; i++)
        objects[i] = shmem_malloc(1 + next_random(&seed) % 1000);
    for (int round = 0; round < 2; round++) {
        shuffle(count);
        for (int i = 0; i < count; i++)
            objects[i] = shmem_realloc(objects[i], 1 + next_random(&seed) % 1000);
    }
    free_all(count);
}

/* The large block is given back to the system whenever it is freed, beside many small gaps. */
static void swept(int count)
{
    for (int i = 0; i < count; i++)
        objects[i] = shmem_malloc(64);
    for (int i = 0; i < count; i += 2) {
        shmem_free(objects[i]);
        objects[i / 2] = objects[i + 1];
    }
    for (int i = 0; i < count / 100; i++)
        shmem_free(shmem_malloc(33 << 20));
    free_all(count / 2);
}

static void teams(int count)
{
    for (int i = 0; i < count; i++) {
        shmem_team_t team;

        CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, 1, NULL, 0, &team) == 0);
        objects[i] = team;
    }
    shuffle(count);
    for (int i = 0; i < count; i++) {
        CHECK(shmem_team_sync(objects[i]) == 0);
        shmem_team_destroy(objects[i]);
    }
}

static void contexts(int count)
{
    for (int i = 0; i < count; i++) {
        shmem_ctx_t context;

        CHECK(shmem_ctx_create(0, &context) == 0);
        objects[i] = context;
    }
    shuffle(count);
    for (int i = 0; i < count; i++) {
        shmem_ctx_uint64_p(objects[i], words, 0, 0);
        shmem_barrier_all();
        shmem_ctx_destroy(objects[i]);
    }
}

static void active_sets(int count)
{
    long *syncs = shmem_calloc((size_t)count * SHMEM_BARRIER_SYNC_SIZE, sizeof *syncs);

    for (int i = 0; i < count; i++)
        shmem_barrier(0, 0, 1, syncs + (size_t)i * SHMEM_BARRIER_SYNC_SIZE);
    shmem_free(syncs);
}

static shmemx_sf_t new_forest(void)
{
    const shmemx_sf_root_t root = {0, 0};
    shmemx_sf_t forest;

    CHECK(shmemx_sf_create(SHMEM_TEAM_WORLD, 1, 1, NULL, &root, 8, SHMEMX_SPACE_HOST, &forest) ==
          0);
    return forest;
}

static void forests(int count)
{
    for (int i = 0; i < count; i++)
        objects[i] = new_forest();
    for (int i = 0; i < count; i += 2)
        shmemx_sf_destroy(objects[i]);
    for (int i = 0; i < count; i += 2)
        objects[i] = new_forest();
    shuffle(count);
    for (int i = 0; i < count; i++) {
        uint64_t root = 7, leaf = 0;

        CHECK(shmemx_sf_bcast_begin(objects[i], SHMEMX_TYPE_UINT64, 1, &root, &leaf,
                                    SHMEMX_OP_REPLACE) == 0);
        CHECK(shmemx_sf_end(objects[i]) == 0 && leaf == 7);
        shmemx_sf_destroy(objects[i]);
    }
}

/* All are under way at once, and end one by one. */
static void graphs(int count)
{
    for (int i = 0; i < count; i++) {
        objects[i] = new_graph(SHMEMX_SPACE_HOST, 64);
        shmemx_graph_wait_until(objects[i], NOW, V(&words[i]), SHMEM_CMP_EQ, V(objects[i]));
    }
    for (int i = 0; i < count; i++)
        launch(objects[i], NULL);
    for (int i = count - 1; i >= 0; i--) {
        shmem_signal_set(&words[i], (uintptr_t)objects[i], 0);
        CHECK(value_of(objects[i], ALL) == 0);
    }
    shuffle(count);
    for (int i = 0; i < count; i++)
        shmemx_graph_destroy(objects[i]);
}

static int do_nothing(const uint64_t *args, uint64_t *result)
{
    (void)args;
    *result = 0;
    return 0;
}

static void chains(int count)
{
    shmemx_graph_t g = new_graph(SHMEMX_SPACE_HOST, 0);

    for (int i = 0; i < count; i++) {
        const shmemx_val_t block = shmemx_graph_alloc(g, NOW, V(100), SHMEMX_GRAPH_PRIVATE);

        shmemx_graph_free(g, shmemx_graph_call(g, block, do_nothing, 0, NULL), block);
    }
    run(g, NULL);
    shmemx_graph_destroy(g);
}

static void finalized(int count)
{
    for (int i = 0; i < count; i++) {
        shmem_team_t team;

        CHECK(shmem_malloc(100) != NULL && new_forest() != SHMEMX_SF_INVALID);
        CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, 1, NULL, 0, &team) == 0);
        launch(new_graph(SHMEMX_SPACE_HOST, 64), NULL);
    }
    shmem_finalize();
    shmem_init();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*work)(int count);
        int count;
    } cases[] = {{"aligned", aligned, MOST},   {"resized", resized, MOST},
                 {"swept", swept, MOST},       {"teams", teams, 20000},
                 {"contexts", contexts, MOST}, {"active_sets", active_sets, MOST},
                 {"forests", forests, 10000},  {"graphs", graphs, 10000},
                 {"chains", chains, MOST},     {"finalized", finalized, 5000}};

    shmem_init();
    for (int argument = 1; argument < argc; argument++) {
        size_t i = 0;

        while (strcmp(cases[i].name, argv[argument]) != 0)
            CHECK(++i < COUNT(cases));
        check_growth(cases[i].name, cases[i].work, cases[i].count);
    }
    shmem_finalize();
    return 0;
}
