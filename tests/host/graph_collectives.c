/* Collective nodes that are large, that become ready in different orders, and that meet failures.
 */
#include "../support/graphs.h"
#include "../support/job.h"

static uint64_t *words;

/* More than a task moves between two yields, and than one slice of a copy to dest. */
static void test_large(void)
{
    enum { ELEMENTS = (9 << 20) / 8 + 3, BYTES = ELEMENTS * 8 };
    uint64_t *own = malloc(BYTES), *sums = malloc(BYTES);
    shmemx_graph_t reduce = new_graph(space, 0), broadcast = new_graph(space, 0);

    CHECK(own && sums);
    for (uint64_t i = 0; i < ELEMENTS; i++) {
        own[i] = i * 3 + me;
        sums[i] = i * 3 * npes + npes * (npes - 1) / 2;
    }
    shmemx_graph_reduce(reduce, NOW, V(arena), V(own), V(ELEMENTS), SHMEMX_TYPE_UINT64,
                        SHMEMX_OP_SUM);
    run(reduce, NULL);
    CHECK(holds(arena, sums, BYTES));

    shmemx_graph_broadcast(broadcast, NOW, V(arena), V(arena), V(BYTES), V(npes / 2));
    fill(arena, BYTES, me);
    run(broadcast, NULL);
    CHECK(is_filled(arena, BYTES, npes / 2));
    shmemx_graph_destroy(reduce);
    shmemx_graph_destroy(broadcast);
    free(own);
    free(sums);
}

/*
 * Each member makes the nodes ready in an order of its own, and some only after others have run.
 * Node i needs nothing that comes after node i / 2, so there is always one that all can run.
 */
static void test_orders(void)
{
    enum { NODES = 300, ELEMENTS = 40 };
    static uint64_t terms[NODES][ELEMENTS];
    uint64_t seed = me + 1;
    shmemx_graph_t g = new_graph(space, 0);
    shmemx_val_t nodes[NODES];

    for (int i = 0; i < NODES; i++) {
        const shmemx_val_t after =
            i > 0 && next_random(&seed) % 2 ? nodes[next_random(&seed) % (i / 2 + 1)] : NOW;
        const shmemx_val_t dest = V(&words[(size_t)i * ELEMENTS]), count = V(1 + i % ELEMENTS);

        terms[i][0] = i + me;
        if (i % 3 == 0)
            nodes[i] = shmemx_graph_sync(g, after);
        else if (i % 3 == 1)
            nodes[i] = shmemx_graph_broadcast(g, after, dest, V(terms[i]), V(8), V(i % npes));
        else
            nodes[i] = shmemx_graph_reduce(g, after, dest, V(terms[i]), count, SHMEMX_TYPE_UINT64,
                                           SHMEMX_OP_MAX);
    }
    run(g, NULL);
    for (int i = 0; i < NODES; i++)
        CHECK(value_of(g, nodes[i]) ==
              (uint64_t)(i % 3 == 0 ? 0 : i + (i % 3 == 1 ? i % npes : npes - 1)));
    shmemx_graph_destroy(g);
}

/* For a while the members have no ready node in common. */
static void test_disjoint_nodes(void)
{
    static uint64_t go;
    shmemx_graph_t g = new_graph(space, 0);
    const shmemx_val_t late = shmemx_graph_wait_until(g, NOW, V(&go), SHMEM_CMP_EQ, V(1));
    const shmemx_val_t one = shmemx_graph_sync(g, me % 2 ? late : NOW);
    const shmemx_val_t other = shmemx_graph_sync(g, me % 2 ? NOW : late);

    launch(g, NULL);
    for (int i = 0; i < 20 && npes > 1; i++) {
        CHECK(shmemx_graph_test(g, one, NULL) == SHMEMX_PENDING);
        CHECK(shmemx_graph_test(g, other, NULL) == SHMEMX_PENDING);
        usleep(500);
    }
    shmem_barrier_all();
    shmem_signal_set(&go, 1, me);
    CHECK(value_of(g, ALL) == 0);
    shmemx_graph_destroy(g);
}

static void test_many_graphs(void)
{
    enum { GRAPHS = 40 };
    shmemx_graph_t graphs[GRAPHS];
    shmemx_val_t sums[GRAPHS];
    uint64_t terms[GRAPHS];

    for (int i = 0; i < GRAPHS; i++) {
        terms[i] = i;
        graphs[i] = new_graph(space, 0);
        sums[i] = shmemx_graph_reduce(graphs[i], NOW, V(&words[i]), V(&terms[i]), V(1),
                                      SHMEMX_TYPE_UINT64, SHMEMX_OP_SUM);
    }
    for (int i = 0; i < GRAPHS; i++)
        launch(graphs[me % 2 ? GRAPHS - 1 - i : i], NULL);
    for (int i = 0; i < GRAPHS; i++)
        CHECK(value_of(graphs[i], sums[i]) == (uint64_t)i * npes);
    for (int i = 0; i < GRAPHS; i++)
        shmemx_graph_destroy(graphs[i]);
}

enum { FAILING_ELEMENTS = 500, CHAIN = 4 };

/* Returns the second argument after sleeping for the first. */
static int sleep_and_return(const uint64_t *args, uint64_t *result)
{
    if (args[0] > 0)
        usleep((useconds_t)args[0]);
    *result = 0;
    return (int)args[1];
}

/* A chain of reductions beside a callback, which gets the launch's two parameters. */
static shmemx_graph_t new_failing_graph(const uint64_t *terms)
{
    shmemx_graph_t g = new_graph(space, 0);
    shmemx_val_t last = NOW;

    shmemx_graph_call(g, NOW, sleep_and_return, 2,
                      (shmemx_val_t[]){shmemx_graph_param(g, 0), shmemx_graph_param(g, 1)});
    for (int i = 0; i < CHAIN; i++)
        last = shmemx_graph_reduce(g, last, V(words), V(terms), V(FAILING_ELEMENTS),
                                   SHMEMX_TYPE_UINT64, SHMEMX_OP_SUM);
    shmemx_graph_sync(g, ALL);
    return g;
}

/* Failures come at any point of the collectives. No member writes to one whose launch has ended. */
static void test_failures(void)
{
    uint64_t terms[FAILING_ELEMENTS] = {0}, common = 1, own = me;
    shmemx_graph_t g = new_failing_graph(terms);

    for (uint64_t n = 0; n < 60; n++) {
        const int culprit = (int)(next_random(&common) % (npes + npes / 2 + 1));

        for (int i = 0; i < FAILING_ELEMENTS; i++)
            terms[i] = n;
        if (next_random(&own) % 4 == 0)
            usleep(next_random(&own) % 300);
        launch(g, (uint64_t[]){next_random(&own) % 2 * (next_random(&own) % 200), me == culprit});

        const int code = shmemx_graph_wait(g, ALL, NULL);
        CHECK(code == (culprit >= npes ? 0
                       : me == culprit ? SHMEMX_ERROR_CALLBACK
                                       : SHMEMX_ERROR_PEER));
        CHECK(code != 0 || holds(&words[FAILING_ELEMENTS - 1], &(uint64_t){n * npes}, 8));
        fill(words, sizeof terms, n);
        usleep(50);
        CHECK(is_filled(words, sizeof terms, n));
    }
    shmemx_graph_destroy(g);
}

/* The last PE launches only after the others have their errors. The graph is left to finalize. */
static void test_failure_before_a_member_launches(void)
{
    static const uint64_t terms[FAILING_ELEMENTS];
    shmemx_graph_t g = new_failing_graph(terms);
    const bool is_late = me > 0 && me == npes - 1;

    if (is_late)
        shmem_barrier_all();
    launch(g, (uint64_t[]){me == 0 ? 5000 : 0, me == 0});
    CHECK(shmemx_graph_wait(g, ALL, NULL) == (me == 0 ? SHMEMX_ERROR_CALLBACK : SHMEMX_ERROR_PEER));
    if (!is_late)
        shmem_barrier_all();
}

int main(int argc, char **argv)
{
    void (*const tests[])(void) = {test_large,          test_orders,
                                   test_disjoint_nodes, test_many_graphs,
                                   test_failures,       test_failure_before_a_member_launches};

    start_job(argc, argv);
    words = (uint64_t *)arena;
    for (size_t i = 0; i < COUNT(tests); i++) {
        tests[i]();
        shmem_barrier_all();
    }
    return finish_job();
}
