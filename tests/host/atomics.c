/* Atomics: every type and operation, and exclusion between threads of all PEs. */
#include "../support/atomics.h"
#include "../support/job.h"

#define EXPECT CHECK

enum { THREADS = 2, TICKETS = 500 };

typedef struct {
    long next_ticket, sum_of_tickets;
    int by_compare_swap;
} counters_t;

#define EXTENDED(name, type) EXPECT_EXTENDED_ATOMICS(name, type, arena + 8, next)
#define STANDARD(name, type) EXPECT_STANDARD_ATOMICS(name, type, arena + 8, next)
#define FLOATING(name, type) EXPECT_FLOATING_ADDS(name, type, arena + 8, next)
#define BITWISE(name, type) EXPECT_BITWISE_ATOMICS(name, type, arena + 8, next)

#define OLD_EXTENDED(name, type)                                     \
    shmem_##name##_set((type *)arena, BRINK(type), next);            \
    CHECK(shmem_##name##_fetch((type *)arena, next) == BRINK(type)); \
    CHECK(shmem_##name##_swap((type *)arena, 0, next) == BRINK(type));
#define OLD_STANDARD(name, type)                                                   \
    shmem_##name##_add((type *)arena, BRINK(type), next);                          \
    shmem_##name##_inc((type *)arena, next);                                       \
    CHECK(shmem_##name##_finc((type *)arena, next) == (type)(BRINK(type) + 1));    \
    CHECK(shmem_##name##_fadd((type *)arena, 3, next) == (type)(BRINK(type) + 2)); \
    CHECK(shmem_##name##_cswap((type *)arena, (type)(BRINK(type) + 5), 0, next) == \
          (type)(BRINK(type) + 5));

static void test_every_type(void)
{
    HALYARD_EXTENDED_AMO_TYPES(OLD_EXTENDED)
    HALYARD_STANDARD_AMO_TYPES(OLD_STANDARD)
    HALYARD_OLD_AMO_TYPES(BITWISE)
    HALYARD_EXTENDED_AMO_TYPES(EXTENDED)
    HALYARD_STANDARD_AMO_TYPES(STANDARD)
    HALYARD_BITWISE_AMO_TYPES(BITWISE)
    HALYARD_FLOATING_AMO_TYPES(FLOATING)
}

/* The default context and those of `team` update the same words. */
static void *draw_tickets(void *team)
{
    counters_t *counters = (counters_t *)arena;
    shmem_ctx_t ctx;
    long sum = 0;
    int guess = 0, seen;

    CHECK(shmem_team_create_ctx(team, SHMEM_CTX_PRIVATE, &ctx) == 0);

    const int home = shmem_team_translate_pe(SHMEM_TEAM_WORLD, 0, team);
    for (int i = 0; i < TICKETS; i++) {
        sum += i % 2 ? shmem_ctx_long_atomic_fetch_inc(ctx, &counters->next_ticket, home)
                     : shmem_long_atomic_fetch_inc(&counters->next_ticket, 0);
        while ((seen = shmem_int_atomic_compare_swap(&counters->by_compare_swap, guess, guess + 1,
                                                     0)) != guess)
            guess = seen;
    }
    shmem_ctx_long_atomic_add(ctx, &counters->sum_of_tickets, sum, home);
    shmem_ctx_destroy(ctx);
    return NULL;
}

static void test_contention(void)
{
    const counters_t *counters = (counters_t *)arena;
    const long total = (long)npes * THREADS * TICKETS;
    pthread_t threads[THREADS];
    shmem_team_t teams[THREADS] = {SHMEM_TEAM_WORLD};

    CHECK(shmem_team_split_strided(teams[0], npes - 1, -1, npes, NULL, 0, &teams[1]) == 0);
    clear_arena(sizeof *counters);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, draw_tickets, teams[i]) == 0);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    shmem_barrier_all();
    CHECK(shmem_long_g(&counters->next_ticket, 0) == total);
    CHECK(shmem_long_g(&counters->sum_of_tickets, 0) == total * (total - 1) / 2);
    CHECK(shmem_int_g(&counters->by_compare_swap, 0) == total);
}

/* PE 0 computes, and calls nothing, until the last PE's put and atomic have arrived. */
static void test_progress(void)
{
    long *words = (long *)arena;

    clear_arena(2 * sizeof *words);
    if (me == npes - 1) {
        shmem_long_p(&words[0], 6, 0);
        shmem_fence();
        CHECK(shmem_long_atomic_swap(&words[1], shmem_long_g(&words[0], 0) + 1, 0) == 0);
    }
    if (me == 0 && space != SHMEMX_SPACE_DEVICE) {
        while (__atomic_load_n(&words[1], __ATOMIC_ACQUIRE) != 7)
            continue;
        CHECK(words[0] == 6);
    }
}

int main(int argc, char **argv)
{
    start_job(argc, argv);
    test_every_type();
    test_contention();
    test_progress();
    return finish_job();
}
