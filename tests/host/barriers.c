/* Barriers and syncs of every kind, back to back and with a late PE. */
#include "../support/groups.h"

static void barrier_or_sync(long round)
{
    const bool quiets = round % 2;

    if (!quiets)
        shmem_quiet();
    if (group.team == SHMEM_TEAM_INVALID) {
        (quiets ? shmem_barrier : shmem_sync)(ACTIVE_SET, psync);
        check_psync_is_restored();
    } else if (group.team != SHMEM_TEAM_WORLD) {
        shmem_quiet();
        CHECK(shmem_team_sync(group.team) == 0);
    } else if (round % 4 == 0 && has_one_node()) {
        CHECK(shmem_team_sync(SHMEM_TEAM_SHARED) == 0);
    } else {
        (quiets ? shmem_barrier_all : shmem_sync_all)();
    }
}

static void test_rounds(void)
{
    static long round;
    long *slots = (long *)arena,
         *stores = shmem_ptr(slots + 2, pe_of((group.rank + 1) % group.size));
    const bool gets_stores = space != SHMEMX_SPACE_DEVICE && !is_served &&
                             is_on_node(pe_of((group.rank + group.size - 1) % group.size));

    barrier_or_sync(round += 2);
    for (int i = 0; i < 100; i++) {
        if (++round % group.size == group.rank)
            usleep(200);
        shmem_long_p(&slots[round % 2], round, pe_of((group.rank + 1) % group.size));
        if (stores && !is_served)
            stores[round % 2] = round;
        barrier_or_sync(round);
        CHECK(holds(&slots[round % 2], &round, sizeof round));
        CHECK(!gets_stores || slots[2 + round % 2] == round);
    }
}

/* A program may use a new pSync for every call, more of them than the library remembers. */
static void test_many_psyncs(void)
{
    enum { MANY = 1100 };
    long *arrays = (long *)arena, zeros[SHMEM_SYNC_SIZE] = {0};
    static int sum, term = 1, work[SHMEM_REDUCE_MIN_WRKDATA_SIZE];

    clear_arena(MANY * sizeof zeros);
    for (int i = 0; i < MANY + 50; i++) {
        long *array = arrays + (i < MANY ? i : MANY - 1) * SHMEM_SYNC_SIZE;

        sum = 0;
        shmem_int_sum_to_all(&sum, &term, 1, 0, 0, npes, work, array);
        CHECK(sum == npes && holds(array, zeros, sizeof zeros));
    }
}

/* A PE that is already in the next set must not take what it sees of the last one for its own. */
static void test_overlapping_sets(void)
{
    static long shared_psync[SHMEM_SYNC_SIZE], term = 1, sum, work[SHMEM_REDUCE_MIN_WRKDATA_SIZE];

    for (int size = 1; size <= npes; size++) {
        if (me >= size)
            continue;
        if (me == 1)
            usleep(500);
        shmem_long_sum_to_all(&sum, &term, 1, 0, 0, size, work, shared_psync);
        CHECK(sum == size);
    }
}

int main(int argc, char **argv)
{
    start_job(argc, argv);
    on_teams(test_rounds);
    on_active_sets(test_rounds);
    test_overlapping_sets();
    if (!is_served && space == SHMEMX_SPACE_HOST)
        test_many_psyncs();
    return finish_job();
}
