/*
 * A graph in which PE 1 meets the trouble that the argument names, between a sync and a broadcast.
 * Each PE prints the code and the message that it gets. Nothing may be left open or start later.
 */
#include "../support/graphs.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdatomic.h>

enum { CULPRIT = 1, ARENA = 4096, LARGE = 100 };

static const char *trouble;
static int me;
static uint64_t word, data[LARGE], is_mended;
static atomic_int started, drained;
static shmemx_graph_t g, other;

static bool is(const char *name)
{
    return strcmp(trouble, name) == 0;
}

static int count_files(void)
{
    DIR *folder = opendir("/proc/self/fd");
    int count = 0;

    CHECK(folder != NULL);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        char path[300] = "";

        (void)!readlinkat(dirfd(folder), entry->d_name, path, sizeof path - 1);
        count += strcmp(path, "/dev/full") == 0 || strcmp(path, "/dev/zero") == 0;
    }
    CHECK(closedir(folder) == 0);
    return count;
}

static int fail_until_mended(const uint64_t *args, uint64_t *result)
{
    (void)args;
    while (atomic_load_explicit(&started, memory_order_relaxed) == 0)
        usleep(100);
    *result = is_mended;
    return is_mended ? 0 : 42;
}

static int take_long(const uint64_t *args, uint64_t *result)
{
    (void)args;
    atomic_fetch_add_explicit(&started, 1, memory_order_relaxed);
    usleep(100000);
    *result = (uint64_t)atomic_fetch_add_explicit(&drained, 1, memory_order_relaxed);
    return 0;
}

static int wait_for_own_graph(const uint64_t *args, uint64_t *result)
{
    (void)args;
    return shmemx_graph_wait(g, ALL, result);
}

static int exit_with(const uint64_t *args, uint64_t *result)
{
    *result = 0;
    exit((int)args[0]);
}

static shmemx_val_t add_file_trouble(shmemx_val_t after)
{
    if (is("missing_file"))
        return shmemx_graph_label(g, shmemx_graph_open(g, after, V("no/such"), O_RDONLY), "input");
    if (is("no_path"))
        return shmemx_graph_open(g, after, V(NULL), O_RDONLY);
    if (is("rename"))
        return shmemx_graph_rename(g, after, V("absent"), V("other"));
    if (is("no_new_path"))
        return shmemx_graph_rename(g, after, V("absent"), V(NULL));
    if (is("wild_file"))
        return shmemx_graph_size(g, after, V(1UL << 32));

    const shmemx_val_t file =
        shmemx_graph_open(g, after, V("/dev/full"), is("read_only") ? O_RDONLY : O_WRONLY);
    return shmemx_graph_close(g, shmemx_graph_write(g, NOW, file, V(data), V(8), V(0)), file);
}

static shmemx_val_t add_mistake(shmemx_val_t after, shmemx_val_t block)
{
    if (is("foreign"))
        return shmemx_graph_put(g, after, V(&word), V(&word), shmemx_graph_param(other, 0), V(0));
    if (is("all_as_value"))
        return shmemx_graph_offset(g, ALL, NOW, NOW);
    if (is("cmp"))
        return shmemx_graph_wait_until(g, after, V(&word), 77, NOW);
    if (is("sig_op"))
        return shmemx_graph_put_signal(g, after, NOW, NOW, NOW, V(&word), NOW, 77, V(0));
    if (is("op"))
        return shmemx_graph_atomic(g, after, (shmemx_op_t)SHMEMX_TYPE_INT8, V(&word), NOW, V(0));
    if (is("kind"))
        return shmemx_graph_alloc(g, after, V(8), 0);
    if (is("index"))
        return shmemx_graph_param(g, (unsigned)-1);
    if (is("no_function"))
        return shmemx_graph_call(g, after, NULL, 0, NULL);
    if (is("free_constant"))
        return shmemx_graph_free(g, after, V(data));
    if (is("free_twice"))
        return shmemx_graph_free(g, shmemx_graph_free(g, after, block), block);
    return after;
}

static shmemx_val_t add_trouble(shmemx_val_t after, shmemx_val_t block, shmemx_val_t shared)
{
    if (strstr("missing_file no_path rename no_new_path wild_file read_only full_disk", trouble))
        return add_file_trouble(after);
    if (is("callback")) {
        shmemx_graph_atomic(g, shmemx_graph_call(g, after, take_long, 0, NULL), SHMEMX_OP_SUM,
                            V(&word), V(1), V(me));
        return shmemx_graph_call(g, after, fail_until_mended, 0, NULL);
    }
    if (is("own_graph"))
        return shmemx_graph_call(g, after, wait_for_own_graph, 0, NULL);
    if (is("exit") || is("exit_0"))
        return shmemx_graph_call(g, after, exit_with, 1, (shmemx_val_t[]){V(is("exit") ? 7 : 0)});
    if (is("huge_block"))
        return shmemx_graph_alloc(g, after, V(-1), SHMEMX_GRAPH_PRIVATE);
    if (is("huge_freed"))
        return shmemx_graph_free(g, NOW, shmemx_graph_alloc(g, after, V(-1), SHMEMX_GRAPH_PRIVATE));
    if (is("pe"))
        return shmemx_graph_put(g, after, V(&word), V(&word), V(8), V(-1));
    if (is("not_symmetric"))
        return shmemx_graph_get(g, after, V(&word), block, V(8), V(0));
    if (is("past_arena"))
        return shmemx_graph_put(g, after, shared, V(data), V(ARENA + 1), V(0));
    if (is("misaligned"))
        return shmemx_graph_atomic(g, after, SHMEMX_OP_SUM, V((char *)data + 1), V(1), V(0));
    if (is("no_params"))
        return shmemx_graph_param(g, 1);
    return add_mistake(after, block);
}

static void build(void)
{
    const bool errs = me == CULPRIT;
    const shmemx_val_t block = shmemx_graph_alloc(g, NOW, V(1 << 20), SHMEMX_GRAPH_PRIVATE);
    const shmemx_val_t shared = shmemx_graph_alloc(g, NOW, V(64), SHMEMX_GRAPH_SYMMETRIC);

    shmemx_graph_open(g, NOW, V("/dev/zero"), O_RDONLY);

    shmemx_val_t last = shmemx_graph_sync(g, ALL);
    if (errs)
        last = add_trouble(last, block, shared);
    if (is("full_arena") || is("other_size"))
        last = shmemx_graph_alloc(g, last, V(is("full_arena") ? ARENA : 8 + errs),
                                  SHMEMX_GRAPH_SYMMETRIC);
    if (errs && is("other_kind"))
        shmemx_graph_sync(g, last);
    else if (!errs || !is("fewer"))
        shmemx_graph_broadcast(g, last, V(data), V(data), V(sizeof data),
                               V(errs && is("other_root") ? 0 : CULPRIT));
    if (me == 0 && is("callback"))
        shmemx_graph_wait_until(g, NOW, V(&is_mended), SHMEM_CMP_EQ, V(1));
}

static void report(int code)
{
    printf("%d: %s: %s\n", me, shmemx_strerror(code), shmemx_graph_error(g));
}

/* The failure holds for launches that were made before it was reported, and not for later ones. */
static void mend_and_launch_again(void)
{
    char *picture;
    size_t bytes;
    FILE *file = open_memstream(&picture, &bytes);

    CHECK(atomic_load_explicit(&drained, memory_order_relaxed) == (me == CULPRIT) && word == 0);
    run(other, NULL);
    launch(g, NULL);
    CHECK(shmemx_graph_wait(g, ALL, NULL) != 0 && shmemx_graph_dot(g, file) == 0);
    CHECK(fclose(file) == 0 && (me != CULPRIT || strstr(picture, "6 call\\nfailed")));
    free(picture);
    shmem_barrier_all();
    is_mended = 1;
    data[LARGE - 1] = me;
    run(g, NULL);
    CHECK(data[LARGE - 1] == CULPRIT && word == (me == CULPRIT));
}

/* The first to go on would miss the culprit, and end the job before the others had reported. */
static void sync_without_culprit(void)
{
    static int arrived;

    for (int pe = 0; pe < shmem_n_pes(); pe++)
        if (pe != CULPRIT)
            shmem_int_atomic_inc(&arrived, pe);
    shmem_int_wait_until(&arrived, SHMEM_CMP_EQ, shmem_n_pes() - 1);
}

static void fail_in_a_launch(void)
{
    build();
    if (me == CULPRIT && is("no_launch"))
        return;
    launch(g, NULL);
    if (is("callback"))
        launch(g, NULL);

    const int code = shmemx_graph_wait(g, ALL, NULL);
    report(code);
    CHECK(shmemx_graph_test(g, ALL, NULL) == code && count_files() == 0);
    if (is("callback"))
        mend_and_launch_again();
    if (is("exit_0"))
        sync_without_culprit();
}

/* These harm no launch. */
static void misuse_a_call(void)
{
    const shmemx_val_t sum =
        shmemx_graph_atomic(g, shmemx_graph_sync(g, NOW), SHMEMX_OP_SUM, V(&word), V(1), V(me));
    FILE *full = fopen("/dev/full", "w");

    if (me == CULPRIT && is("wait_first"))
        report(shmemx_graph_wait(g, sum, NULL));
    launch(g, NULL);
    if (me == CULPRIT && is("change")) {
        shmemx_graph_atomic(g, sum, SHMEMX_OP_SUM, V(&word), V(100), V(me));
        report(shmemx_graph_wait(g, ALL, NULL));
        CHECK(word == 1);
    }
    if (me == CULPRIT && is("wait_foreign"))
        report(shmemx_graph_wait(g, shmemx_graph_param(other, 0), NULL));
    if (me == CULPRIT && is("on_stream"))
        report(shmemx_graph_launch_on_stream(g, NULL, NULL));
    if (me == CULPRIT && is("dot"))
        report(shmemx_graph_dot(g, full));
    if (me == CULPRIT && is("invalid"))
        report(shmemx_graph_launch(SHMEMX_GRAPH_INVALID, NULL));
    run(g, NULL);
    CHECK(value_of(g, sum) == 1 && word == 2 && full);
    (void)fclose(full);
}

static void misuse_a_graph(void)
{
    shmem_team_t team;
    shmemx_graph_t third;

    if (is("team_first")) {
        CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, 3, NULL, 0, &team) == 0);
        CHECK(shmemx_graph_create(team, SHMEMX_SPACE_HOST, 0, &third) == 0);
        shmem_team_destroy(team);
        shmemx_graph_destroy(third);
    } else if (is("destroy_other")) {
        shmemx_graph_destroy(me == CULPRIT ? other : g);
    } else if (is("destroyed")) {
        shmemx_graph_destroy(other);
        shmemx_graph_sync(other, NOW);
    } else {
        report(shmemx_graph_create(
            SHMEM_TEAM_WORLD, is("no_gpu") ? SHMEMX_SPACE_DEVICE : SHMEMX_SPACE_HOST,
            is("no_room") ? SIZE_MAX : (size_t)(is("other_arena") * me), &third));
        CHECK(third == SHMEMX_GRAPH_INVALID);
    }
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    trouble = argv[2];
    shmem_init();
    me = shmem_my_pe();
    g = new_graph(SHMEMX_SPACE_HOST, ARENA);
    other = new_graph(SHMEMX_SPACE_HOST, 0);
    if (strcmp(argv[1], "launch") == 0)
        fail_in_a_launch();
    else if (strcmp(argv[1], "call") == 0)
        misuse_a_call();
    else
        misuse_a_graph();
    shmemx_graph_destroy(g);
    shmem_finalize();
    return EXIT_SUCCESS;
}
