/* Threads of one PE use the library at once, and one that waits holds up no other. */
#include "../support/job.h"

enum { THREADS = 3, ROUNDS = 30, TERMS = 200 };

typedef struct {
    long psync[SHMEM_SYNC_SIZE];
    long terms[TERMS], sums[TERMS], work[TERMS], inbox;
    uint64_t signal;
} own_t;

typedef struct {
    own_t own[THREADS];
    long lock, counter, release;
} shared_t;

static shared_t *shared;
static shmem_team_t parents[THREADS];

static void use_a_team(long thread, long round, own_t *own)
{
    shmem_team_t team;
    shmem_ctx_t ctx;
    int initialized = 0;

    shmem_query_initialized(&initialized);
    CHECK(initialized);
    CHECK(shmem_team_split_strided(parents[thread], npes - 1, -1, npes, NULL, 0, &team) == 0);
    CHECK(shmem_team_create_ctx(team, SHMEM_CTX_PRIVATE, &ctx) == 0);
    shmem_ctx_long_put_signal(ctx, &own->inbox, &round, 1, &own->signal, 1, SHMEM_SIGNAL_ADD,
                              npes - 1 - next);
    CHECK(shmem_signal_wait_until(&own->signal, SHMEM_CMP_EQ, (uint64_t)round) == (uint64_t)round);
    CHECK(own->inbox == round);

    own->terms[TERMS - 1] = thread + round;
    CHECK(shmem_long_sum_reduce(team, own->sums, own->terms, TERMS) == 0);
    CHECK(own->sums[TERMS - 1] == (thread + round) * npes);
    shmem_long_max_to_all(own->sums, &own->terms[TERMS - 1], 1, 0, 0, npes, own->work, own->psync);
    CHECK(own->sums[0] == thread + round);
    shmem_ctx_destroy(ctx);
    shmem_team_destroy(team);
}

static void *work(void *number)
{
    for (long round = 1; round <= ROUNDS; round++) {
        shmem_ctx_t ctx;

        use_a_team((long)number, round, &shared->own[(long)number]);
        CHECK(shmem_ctx_create(0, &ctx) == 0);
        shmem_set_lock(&shared->lock);
        shmem_ctx_long_p(ctx, &shared->counter, shmem_long_g(&shared->counter, 0) + 1, 0);
        shmem_ctx_destroy(ctx);
        shmem_clear_lock(&shared->lock);
    }
    return NULL;
}

static void *wait_throughout(void *unused)
{
    shmem_long_wait_until(&shared->release, SHMEM_CMP_NE, 0);
    return unused;
}

/* Its barrier ends only once PE 0's main thread has got through a nested init. */
static void *finalize_nested(void *unused)
{
    shmem_finalize();
    return unused;
}

static void test_nested_finalize_holds_no_lock(void)
{
    pthread_t thread;

    shmem_init();
    if (me != 0)
        shmem_long_wait_until(&shared->release, SHMEM_CMP_EQ, 2);
    CHECK(pthread_create(&thread, NULL, finalize_nested, NULL) == 0);
    usleep(5000);
    shmem_init();
    for (int pe = 1; pe < npes && me == 0; pe++)
        shmem_long_atomic_set(&shared->release, 2, pe);
    CHECK(pthread_join(thread, NULL) == 0);
    shmem_finalize();
}

int main(int argc, char **argv)
{
    pthread_t threads[THREADS], waiter;

    start_job(argc, argv);
    shared = (shared_t *)arena;
    for (long i = 0; i < THREADS; i++)
        CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, npes, NULL, 0, &parents[i]) == 0);
    CHECK(pthread_create(&waiter, NULL, wait_throughout, NULL) == 0);
    for (long i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, work, (void *)i) == 0);

    /* Meanwhile, the heap grows and shrinks. */
    for (size_t bytes = 1; bytes < 100 << 20; bytes *= 8)
        shmem_free(shmem_malloc(bytes));
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    shmem_long_atomic_set(&shared->release, 1, me);
    CHECK(pthread_join(waiter, NULL) == 0);
    shmem_barrier_all();
    CHECK(shmem_long_g(&shared->counter, 0) == (long)npes * THREADS * ROUNDS);
    test_nested_finalize_holds_no_lock();
    return finish_job();
}
