/* Independent chains end before more begin, and blocked ones hold up no others. */
#include "../support/graphs.h"

#include <dirent.h>
#include <fcntl.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum { CHAINS = 1000, BLOCKED = 200, DESCRIPTORS = 128, BLOCK_BYTES = 8 << 20 };

static char paths[2 * CHAINS][24];
static atomic_int begun, most_begun;
static sem_t semaphore;
static uint64_t word;

/* These stand in for the C library's, in Halyard too, since thousands of flushes take long. */
int fsync(int fd)
{
    (void)fd;
    return 0;
}

int syncfs(int fd)
{
    return fsync(fd);
}

static void limit_descriptors(rlim_t count)
{
    struct rlimit limit;

    CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    limit.rlim_cur = count;
    CHECK(setrlimit(RLIMIT_NOFILE, &limit) == 0);
}

static shmemx_val_t create(shmemx_graph_t g, int index)
{
    return shmemx_graph_open(g, NOW, V(paths[index]), O_WRONLY | O_CREAT | O_EXCL);
}

static void write_and_close(shmemx_graph_t g, shmemx_val_t after, shmemx_val_t file, int index)
{
    shmemx_graph_close(
        g, shmemx_graph_write(g, after, file, V(paths[index]), V(sizeof paths[0]), V(0)), file);
}

static void check_and_remove_files(int count)
{
    for (int i = 0; i < count; i++) {
        char found[sizeof paths[0]];
        const int file = open(paths[i], O_RDONLY);

        CHECK(read(file, found, sizeof found) == sizeof found && strcmp(found, paths[i]) == 0);
        CHECK(close(file) == 0 && unlink(paths[i]) == 0);
    }
}

/* Each chain needs two files at once, and all the first ones are made before any second one. */
static void test_pairs_of_files(void)
{
    static shmemx_val_t files[2 * CHAINS];
    shmemx_graph_t g = new_graph(SHMEMX_SPACE_HOST, 0);

    for (int i = 0; i < 2 * CHAINS; i++)
        files[i] = create(g, i);
    for (int i = 0; i < CHAINS; i++) {
        write_and_close(g, files[CHAINS + i], files[i], i);
        write_and_close(g, files[i], files[CHAINS + i], CHAINS + i);
    }
    run(g, NULL);
    check_and_remove_files(2 * CHAINS);
    shmemx_graph_destroy(g);
}

static void test_many_graphs(void)
{
    shmemx_graph_t graphs[CHAINS];

    for (int i = 0; i < CHAINS; i++) {
        graphs[i] = new_graph(SHMEMX_SPACE_HOST, 0);
        write_and_close(graphs[i], NOW, create(graphs[i], i), i);
    }
    for (int i = 0; i < CHAINS; i++)
        launch(graphs[i], NULL);
    for (int i = 0; i < CHAINS; i++) {
        CHECK(value_of(graphs[i], ALL) == 0);
        shmemx_graph_destroy(graphs[i]);
    }
    check_and_remove_files(CHAINS);
}

static int sleep_a_while(const uint64_t *args, uint64_t *result)
{
    (void)args;
    *result = 1;
    return usleep(200000);
}

/* The chains are blocked for long enough to take all descriptors. The rest then wait for those. */
static void test_descriptors_run_out(void)
{
    shmemx_graph_t g = new_graph(SHMEMX_SPACE_HOST, 0);
    const shmemx_val_t slept = shmemx_graph_call(g, NOW, sleep_a_while, 0, NULL);

    for (int i = 0; i < CHAINS; i++)
        write_and_close(g, slept, create(g, i), i);
    run(g, NULL);
    check_and_remove_files(CHAINS);
    shmemx_graph_destroy(g);
}

/* A graph that needs more at once than there are fails, and leaves none open. */
static void test_too_many_at_once(void)
{
    shmemx_graph_t g = new_graph(SHMEMX_SPACE_HOST, 0);

    for (int i = 0; i < 2 * DESCRIPTORS; i++)
        shmemx_graph_open(g, NOW, V("/dev/null"), O_RDONLY);
    for (int round = 0; round < 2; round++) {
        launch(g, NULL);
        CHECK(shmemx_graph_wait(g, ALL, NULL) == SHMEMX_ERROR_FILE);
        CHECK(strstr(shmemx_graph_error(g), "Too many open files"));
    }
    limit_descriptors(4 * DESCRIPTORS);
    run(g, NULL);
    shmemx_graph_destroy(g);
}

static void note_beginning(void)
{
    const int count = atomic_fetch_add_explicit(&begun, 1, memory_order_relaxed) + 1;

    if (count > atomic_load_explicit(&most_begun, memory_order_relaxed))
        atomic_store_explicit(&most_begun, count, memory_order_relaxed);
}

static int count_chain(const uint64_t *args, uint64_t *result)
{
    if (args[0])
        note_beginning();
    else
        atomic_fetch_sub_explicit(&begun, 1, memory_order_relaxed);
    *result = 0;
    return 0;
}

static void test_callbacks(void)
{
    shmemx_graph_t g = new_graph(SHMEMX_SPACE_HOST, 0);

    for (int i = 0; i < CHAINS; i++)
        shmemx_graph_call(g, shmemx_graph_call(g, NOW, count_chain, 1, (shmemx_val_t[]){V(1)}),
                          count_chain, 1, (shmemx_val_t[]){V(0)});
    run(g, NULL);
    CHECK(atomic_load_explicit(&most_begun, memory_order_relaxed) < CHAINS / 4);
    shmemx_graph_destroy(g);
}

/* A word counts the chains that have their block. Each gives how many it found there. */
static void test_blocks(void)
{
    shmemx_graph_t g = new_graph(SHMEMX_SPACE_HOST, 0);
    shmemx_val_t others[CHAINS];

    for (int i = 0; i < CHAINS; i++) {
        const shmemx_val_t block = shmemx_graph_alloc(g, NOW, V(BLOCK_BYTES), SHMEMX_GRAPH_PRIVATE);

        others[i] = shmemx_graph_atomic(g, block, SHMEMX_OP_SUM, V(&word), V(1), V(0));
        shmemx_graph_free(
            g, shmemx_graph_atomic(g, others[i], SHMEMX_OP_SUM, V(&word), V(-1), V(0)), block);
    }
    run(g, NULL);
    for (int i = 0; i < CHAINS; i++)
        CHECK(value_of(g, others[i]) < CHAINS / 4);
    shmemx_graph_destroy(g);
}

static int await_semaphore(const uint64_t *args, uint64_t *result)
{
    (void)args;
    *result = 0;
    return sem_wait(&semaphore);
}

static int count_threads(void)
{
    DIR *tasks = opendir("/proc/self/task");
    int count = 0;

    CHECK(tasks != NULL);
    for (const struct dirent *task; (task = readdir(tasks));)
        count += task->d_name[0] != '.';
    CHECK(closedir(tasks) == 0);
    return count;
}

/* The last chain needs a block, a descriptor and a worker, while all the others hold theirs. */
static void test_blocked_chains(void)
{
    shmemx_graph_t g = new_graph(SHMEMX_SPACE_HOST, 0);
    shmemx_val_t last = NOW;

    CHECK(sem_init(&semaphore, 0, 0) == 0 && mkfifo("fifo", 0600) == 0);
    for (int i = 0; i <= BLOCKED; i++) {
        const shmemx_val_t block = shmemx_graph_alloc(g, NOW, V(BLOCK_BYTES), SHMEMX_GRAPH_PRIVATE);
        const shmemx_val_t file =
            shmemx_graph_open(g, block, V(i < BLOCKED ? "fifo" : "/dev/null"), O_RDONLY);

        last = shmemx_graph_free(g, shmemx_graph_close(g, NOW, file), block);
        if (i < BLOCKED)
            shmemx_graph_call(g, NOW, await_semaphore, 0, NULL);
    }
    launch(g, NULL);
    CHECK(value_of(g, last) == 0 && shmemx_graph_test(g, ALL, NULL) == SHMEMX_PENDING);

    const int writer = open("fifo", O_WRONLY);
    for (int i = 0; i < BLOCKED; i++)
        CHECK(sem_post(&semaphore) == 0);
    CHECK(value_of(g, ALL) == 0 && close(writer) == 0 && unlink("fifo") == 0);
    shmemx_graph_destroy(g);

    /* The extra threads go away again. */
    while (count_threads() > BLOCKED / 2)
        CHECK(usleep(1000) == 0);
}

int main(void)
{
    for (int i = 0; i < 2 * CHAINS; i++)
        snprintf(paths[i], sizeof paths[i], "file-%d", i);
    shmem_init();
    limit_descriptors(DESCRIPTORS);
    test_pairs_of_files();
    test_many_graphs();
    test_descriptors_run_out();
    test_too_many_at_once();
    test_callbacks();
    test_blocks();
    test_blocked_chains();
    shmem_finalize();
    return 0;
}
