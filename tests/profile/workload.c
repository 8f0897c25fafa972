/* Jobs whose calls are known, for the profiler to count. The first argument names one. */
#include "../support/check.h"

#include <pthread.h>
#include <shmemx.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 20, LATE_MICROSECONDS = 400000 };

static long words[512], counter;

static int right(void)
{
    return (shmem_my_pe() + 1) % shmem_n_pes();
}

/* Its PE 0 is the job's last. */
static void use_reversed_team(void)
{
    const shmemx_sf_root_t roots[] = {{0, 0}, {0, 1}, {0, 2}};
    double mine[6] = {0}, leaves[6];
    shmem_team_t team;
    shmem_ctx_t ctx;
    shmemx_sf_t forest;

    CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, shmem_n_pes() - 1, -1, shmem_n_pes(), NULL, 0,
                                   &team) == 0);
    CHECK(shmem_team_create_ctx(team, 0, &ctx) == 0);
    shmem_ctx_long_atomic_inc(ctx, &counter, 0);
    CHECK(shmemx_sf_create(team, 3, 3, NULL, roots, 16, SHMEMX_SPACE_HOST, &forest) == 0);
    CHECK(shmemx_sf_bcast_begin(forest, SHMEMX_TYPE_DOUBLE, 2, mine, leaves, SHMEMX_OP_REPLACE) ==
          0);
    CHECK(shmemx_sf_end(forest) == 0);
    shmemx_sf_destroy(forest);
    shmem_team_destroy(team);
}

static void known(void)
{
    long local[128] = {0};

    for (int i = 0; i < 100; i++)
        shmem_long_put(words, local, 4, right());
    shmem_long_put(words, local, 5, right());
    for (int i = 0; i < 10; i++)
        shmem_getmem(local, words + 128, 1000, right());
    shmem_ibput32(words + 16, local, 4, 4, 2, 3, right());
    shmem_long_p(words + 32, 1, right());
    CHECK(shmem_long_atomic_fetch(words + 500, right()) == 0);
    shmem_putmem(NULL, NULL, 0, right());
    shmem_pcontrol(0);
    shmem_int_p((int *)(words + 33), 1, right());
    shmem_pcontrol(1);
    use_reversed_team();
    CHECK(shmem_long_sum_reduce(SHMEM_TEAM_WORLD, words + 300, words + 400, 7) == 0);
    if (shmem_my_pe() == 1)
        usleep(LATE_MICROSECONDS);
    shmem_barrier_all();
}

static long most_kib_so_far(void)
{
    struct rusage usage;

    CHECK(getrusage(RUSAGE_SELF, &usage) == 0);
    return usage.ru_maxrss;
}

static void put_often(int count)
{
    for (int i = 0; i < count; i++)
        shmem_long_p(words, i, shmem_my_pe());
}

/* The one long call comes when the trace is full, and many follow it. */
static void long_run(void)
{
    put_often(100000);
    if (shmem_my_pe() == 1)
        usleep(LATE_MICROSECONDS);
    shmem_barrier_all();

    const long before = most_kib_so_far();
    put_often(1900000);
    CHECK(most_kib_so_far() - before < 512);
}

static void *count_up(void *unused)
{
    for (int i = 0; i < 1000; i++)
        shmem_long_atomic_inc(&counter, right());
    return unused;
}

static void threads(void)
{
    pthread_t each[THREADS];

    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&each[i], NULL, count_up, NULL) == 0);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(each[i], NULL) == 0);
}

static void restarts(void)
{
    shmem_init();
    put_often(1);
    shmem_finalize();
    shmem_finalize();
    shmem_init();
    put_often(2);
}

static void forks(void)
{
    const pid_t child = fork();
    int status;

    if (child == 0) {
        shmem_finalize();
        _exit(0);
    }
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void exits(void)
{
    CHECK(atexit(shmem_finalize) == 0);
    if (shmem_my_pe() == 0)
        shmem_global_exit(7);
    shmem_barrier_all();
}

static void one_returns(void)
{
    if (shmem_my_pe() == 1)
        exit(0);
}

/* PE 0 learns that the others are done with the graph only when they finalize. */
static void leaves_graph(void)
{
    shmemx_graph_t graph;

    CHECK(shmemx_graph_create(SHMEM_TEAM_WORLD, SHMEMX_SPACE_HOST, 0, &graph) == 0);
    shmemx_graph_sync(graph, SHMEMX_NOW);
    if (shmem_my_pe() == 0)
        CHECK(shmemx_graph_launch(graph, NULL) == 0 &&
              shmemx_graph_wait(graph, SHMEMX_ALL, NULL) < 0);
}

static void fills_heap(void)
{
    for (size_t bytes = 1 << 26; bytes >= 4096;)
        bytes >>= !shmem_malloc(bytes);
}

int main(int argc, char **argv)
{
#define JOB(name)   \
    {               \
#name, name \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } jobs[] = {JOB(known), JOB(long_run),    JOB(threads),      JOB(restarts),  JOB(forks),
                JOB(exits), JOB(one_returns), JOB(leaves_graph), JOB(fills_heap)};
    size_t job = 0;

    CHECK(argc > 1);
    if (strcmp(argv[1], "start_pes") == 0) {
        start_pes(0);
        put_often(3);
        return 0;
    }
    while (strcmp(jobs[job].name, argv[1]) != 0)
        CHECK(++job < COUNT(jobs));
    shmem_init();
    jobs[job].run();
    shmem_finalize();
    return 0;
}
