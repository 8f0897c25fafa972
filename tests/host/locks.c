/* Locks exclude, complete their holder's puts, and serve PEs in the order in which they asked. */
#include "../support/job.h"

enum { TURNS = 100 };

typedef struct {
    long lock, counter;
} state_t;

static void test_exclusion(state_t *state)
{
    clear_arena(sizeof *state);
    for (int i = 0; i < TURNS; i++) {
        if (i % 4 == 0)
            while (shmem_test_lock(&state->lock))
                continue;
        else
            shmem_set_lock(&state->lock);
        shmem_long_p(&state->counter, shmem_long_g(&state->counter, npes - 1) + 1, npes - 1);
        shmem_clear_lock(&state->lock);
    }
    shmem_barrier_all();
    CHECK(shmem_long_g(&state->counter, npes - 1) == (long)TURNS * npes);
}

/* While PE 0 holds the lock, the others queue from the last down. A request changes PE 0's word. */
static void test_fairness(state_t *state)
{
    static long may_ask;

    clear_arena(sizeof *state);
    if (me == 0)
        CHECK(shmem_test_lock(&state->lock) == 0);
    shmem_barrier_all();
    CHECK(me == 0 || shmem_test_lock(&state->lock) == 1);
    shmem_barrier_all();
    if (me == 0) {
        for (int pe = npes - 1; pe > 0; pe--) {
            const long before = shmem_long_g(&state->lock, 0);

            shmem_long_p(&may_ask, 1, pe);
            shmem_long_wait_until(&state->lock, SHMEM_CMP_NE, before);
        }
    } else {
        shmem_long_wait_until(&may_ask, SHMEM_CMP_EQ, 1);
        shmem_set_lock(&state->lock);
        CHECK(shmem_long_atomic_fetch_inc(&state->counter, 0) == npes - 1 - me);
    }
    shmem_clear_lock(&state->lock);
}

/* The lock's two counters wrap, and must not carry into each other. */
static void test_long_use(state_t *state)
{
    clear_arena(sizeof *state);
    copy(&state->lock, &(long){-1}, sizeof(long));
    shmem_barrier_all();
    for (int i = 0; i < 2; i++) {
        shmem_set_lock(&state->lock);
        shmem_clear_lock(&state->lock);
    }
    shmem_barrier_all();
    CHECK(me != 0 || shmem_test_lock(&state->lock) == 0);
}

int main(int argc, char **argv)
{
    start_job(argc, argv);
    test_exclusion((state_t *)arena);
    test_fairness((state_t *)arena);
    test_long_use((state_t *)arena);
    return finish_job();
}
