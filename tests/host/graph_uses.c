/* Uses of graphs in each kind of memory, also while PEs sit in a barrier. */
#include "../support/graphs.h"
#include "../support/job.h"

#include <fcntl.h>

enum { MOST = 300000, WORDS_BYTES = 256, LAUNCHES = 3 };

static uint64_t *words;
static char *own, *inbox;

/* In the second and third launch, half of the PEs leave their graphs to run in a barrier. */
static void finish_launch(shmemx_graph_t g, int n)
{
    const bool sits = n > 0 && (me + n) % 2 == 0;

    if (sits)
        shmem_barrier_all();
    CHECK(value_of(g, ALL) == 0);
    if (!sits && n > 0)
        shmem_barrier_all();
}

static size_t size_in(int n, int pe)
{
    return n == 1 ? 3 + (size_t)pe : MOST - 1001 * (size_t)(n + pe);
}

static void exchange_halos_of_a_broadcast_size(void)
{
    shmemx_graph_t g = new_graph(space, 0);
    uint64_t decided = 0;
    const shmemx_val_t bytes =
        shmemx_graph_broadcast(g, NOW, V(&words[0]), V(&decided), V(8), V(npes - 1));
    const shmemx_val_t ready = shmemx_graph_sync(g, NOW);

    shmemx_graph_put_signal(g, ready, V(inbox), V(own), bytes, V(&words[1]), V(1), SHMEM_SIGNAL_ADD,
                            V(next));
    shmemx_graph_put_signal(g, ready, V(inbox + MOST), V(own), bytes, V(&words[1]), V(1),
                            SHMEM_SIGNAL_ADD, V(previous));
    shmemx_graph_wait_until(g, NOW, V(&words[1]), SHMEM_CMP_GE, shmemx_graph_param(g, 0));
    for (int n = 0; n < LAUNCHES; n++) {
        decided = me == npes - 1 ? size_in(n, 0) : 0;
        fill(own, MOST, 100 * n + me);
        launch(g, &(uint64_t){2 * n + 2});
        finish_launch(g, n);
        CHECK(value_of(g, bytes) == size_in(n, 0));
        CHECK(is_filled(inbox, size_in(n, 0), 100 * n + previous));
        CHECK(is_filled(inbox + MOST, size_in(n, 0), 100 * n + next));
    }
    shmemx_graph_destroy(g);
}

static void receive_a_message_of_unknown_size(void)
{
    shmemx_graph_t g = new_graph(space, 0);
    const shmemx_val_t bytes = shmemx_graph_wait_until(g, NOW, V(&words[0]), SHMEM_CMP_NE, V(0));
    const shmemx_val_t buffer = shmemx_graph_alloc(g, NOW, bytes, SHMEMX_GRAPH_PRIVATE);

    shmemx_graph_get(g, NOW, buffer, V(own), bytes, V(previous));
    shmemx_graph_atomic(g, ALL, SHMEMX_OP_REPLACE, V(&words[0]), V(0), V(me));
    shmemx_graph_sync(g, ALL);
    for (int n = 0; n < LAUNCHES; n++) {
        launch(g, NULL);
        fill(own, MOST, 100 * n + me);
        shmem_signal_set(&words[0], size_in(n, me), next);
        finish_launch(g, n);
        CHECK(value_of(g, bytes) == size_in(n, previous));
        CHECK(is_filled((void *)value_of(g, buffer), size_in(n, previous), 100 * n + previous));
    }
    shmemx_graph_destroy(g);
}

/* The packed form of a pattern is its size and its seed. */
static int unpack(const uint64_t *args, uint64_t *result)
{
    const uint64_t *packed = (const uint64_t *)args[0];

    fill((void *)args[1], packed[0], packed[1]);
    *result = packed[0];
    return 0;
}

static void broadcast_an_unpacked_file(void)
{
    const char *path = shared_path();
    shmemx_graph_t g = new_graph(space, MOST);
    shmemx_val_t packed = NOW, is_read = NOW, unpacked = NOW;

    if (me == 0) {
        const shmemx_val_t file = shmemx_graph_open(g, NOW, V(path), O_RDONLY);
        const shmemx_val_t size = shmemx_graph_size(g, NOW, file);

        packed = shmemx_graph_alloc(g, NOW, size, SHMEMX_GRAPH_PRIVATE);
        is_read = shmemx_graph_read(g, NOW, file, packed, size, V(0));
        shmemx_graph_close(g, is_read, file);
    }

    const shmemx_val_t bytes = shmemx_graph_broadcast(g, is_read, V(&words[0]), packed, V(8), V(0));
    const shmemx_val_t contents = shmemx_graph_alloc(g, NOW, bytes, SHMEMX_GRAPH_SYMMETRIC);
    if (me == 0) {
        unpacked = shmemx_graph_call(g, NOW, unpack, 2, (shmemx_val_t[]){packed, contents});
        shmemx_graph_free(g, unpacked, packed);
    }
    shmemx_graph_broadcast(g, unpacked, contents, contents, bytes, V(0));
    for (int n = 0; n < LAUNCHES; n++) {
        if (me == 0) {
            FILE *file = fopen(path, "wb");

            CHECK(file && fwrite((uint64_t[]){size_in(n, 0), n}, 8, 2, file) == 2 && !fclose(file));
        }
        launch(g, NULL);
        finish_launch(g, n);
        CHECK(value_of(g, bytes) == size_in(n, 0));
        CHECK(is_filled((void *)value_of(g, contents), size_in(n, 0), n));
    }
    shmemx_graph_destroy(g);
    CHECK(me != 0 || unlink(path) == 0);
}

/* Each PE then reads its neighbour's part back. */
static void write_a_checkpoint(void)
{
    const char *path = shared_path();
    shmemx_graph_t g = new_graph(space, 0);
    const shmemx_val_t file = shmemx_graph_open(g, NOW, V(path), O_WRONLY | O_CREAT);
    const shmemx_val_t start = shmemx_graph_offset(g, V(0), V(me), V(MOST));
    const shmemx_val_t halves[] = {
        shmemx_graph_write(g, NOW, file, V(own), V(MOST / 2), start),
        shmemx_graph_write(g, NOW, file, V(own + MOST / 2), V(MOST / 2),
                           shmemx_graph_offset(g, start, V(1), V(MOST / 2)))};
    const shmemx_val_t on_disk =
        shmemx_graph_sync(g, shmemx_graph_close(g, shmemx_graph_join(g, 2, halves), file));
    const shmemx_val_t again = shmemx_graph_open(g, on_disk, V(path), O_RDONLY);
    const shmemx_val_t size = shmemx_graph_size(g, NOW, again);
    const shmemx_val_t count = shmemx_graph_read(g, NOW, again, V(inbox), V(MOST), V(next * MOST));

    shmemx_graph_sync(g, ALL);
    for (int n = 0; n < LAUNCHES; n++) {
        fill(own, MOST, 100 * n + me);
        launch(g, NULL);
        finish_launch(g, n);
        CHECK(value_of(g, size) == (uint64_t)npes * MOST && value_of(g, count) == MOST);
        CHECK(is_filled(inbox, MOST, 100 * n + next));
    }
    shmemx_graph_destroy(g);
    CHECK(me != 0 || unlink(path) == 0);
}

/* Several launches are under way at once, and the parameters are overwritten at once. */
static void relaunch_with_new_parameters(void)
{
    enum { PE, SLOT, TERM, IN_A_ROW = 5 };
    shmemx_graph_t g = new_graph(space, 0);
    const shmemx_val_t word = shmemx_graph_offset(g, V(words), shmemx_graph_param(g, SLOT), V(8));
    const shmemx_val_t old = shmemx_graph_atomic(
        g, NOW, SHMEMX_OP_SUM, word, shmemx_graph_param(g, TERM), shmemx_graph_param(g, PE));
    uint64_t params[3], expected[IN_A_ROW] = {0};

    shmemx_graph_sync(g, old);
    for (int n = 0; n < LAUNCHES; n++) {
        for (int i = 0; i < IN_A_ROW; i++) {
            params[PE] = (me + i) % npes;
            params[SLOT] = i;
            params[TERM] = 10 * n + me;
            launch(g, params);
            expected[i] += 10 * n + (me + IN_A_ROW * npes - i) % npes;
        }
        memset(params, 0xff, sizeof params);
        finish_launch(g, n);
        CHECK(holds(words, expected, sizeof expected));
        CHECK(value_of(g, old) == (uint64_t)n * (5 * (n - 1) + me));
        shmem_barrier_all();
    }
    shmemx_graph_destroy(g);
}

static void use_a_block_in_ordinary_calls(void)
{
    enum { LARGE = 40000 };
    shmemx_graph_t g = new_graph(space, 2 * LARGE * sizeof(long));
    const shmemx_val_t block =
        shmemx_graph_alloc(g, NOW, V(2 * LARGE * sizeof(long)), SHMEMX_GRAPH_SYMMETRIC);
    static long mine[LARGE];

    run(g, NULL);

    long *terms = (long *)value_of(g, block), *results = terms + LARGE;
    for (long i = 0; i < LARGE; i++)
        mine[i] = i + me;
    shmem_long_put(terms, mine, LARGE, me);
    shmem_barrier_all();
    CHECK(shmem_long_test_any(terms, 4, NULL, SHMEM_CMP_EQ, me + 2) == 2);
    for (long count = 1; count <= LARGE; count *= 200) {
        CHECK(shmem_long_broadcast(SHMEM_TEAM_WORLD, results, terms, (size_t)count, npes - 1) == 0);
        CHECK(shmem_long_g(results + count - 1, me) == count - 1 + npes - 1);
        CHECK(shmem_long_sum_reduce(SHMEM_TEAM_WORLD, results, terms, (size_t)count) == 0);
        CHECK(shmem_long_g(results + count - 1, me) == npes * (count - 1) + npes * (npes - 1) / 2);
    }
    shmemx_graph_destroy(g);
}

int main(int argc, char **argv)
{
    void (*const uses[])(void) = {
        exchange_halos_of_a_broadcast_size, receive_a_message_of_unknown_size,
        broadcast_an_unpacked_file,         write_a_checkpoint,
        relaunch_with_new_parameters,       use_a_block_in_ordinary_calls};

    start_job(argc, argv);
    words = (uint64_t *)arena;
    own = arena + WORDS_BYTES;
    inbox = own + MOST;
    for (size_t i = 0; i < COUNT(uses); i++) {
        clear_arena(WORDS_BYTES);
        uses[i]();
    }
    return finish_job();
}
