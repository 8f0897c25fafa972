/* The teams and active sets that collectives are tested on. */
#ifndef TESTS_SUPPORT_GROUPS_H
#define TESTS_SUPPORT_GROUPS_H

#include "job.h"

/* The one under test. Its member i is PE start + i * stride. */
static struct {
    shmem_team_t team; /* SHMEM_TEAM_INVALID for an active set. */
    int start, stride, size, rank;
} group;

static long psync[SHMEM_SYNC_SIZE];

#define ACTIVE_SET group.start, group.stride / 2, group.size

static inline int pe_of(int member)
{
    return group.start + member * group.stride;
}

static inline void enter_group(shmem_team_t team, int start, int stride, int size)
{
    group.team = team;
    group.start = start;
    group.stride = stride;
    group.size = size;
    group.rank = (me - start) / stride;
}

static inline void check_psync_is_restored(void)
{
    for (size_t i = 0; i < COUNT(psync); i++)
        CHECK(psync[i] == SHMEM_SYNC_VALUE);
}

/* The world, and then, side by side, the even and the odd PEs in reverse. */
static inline void on_teams(void (*test)(void))
{
    shmem_team_t halves[2];
    int last[2];

    enter_group(SHMEM_TEAM_WORLD, 0, 1, npes);
    test();
    for (int parity = 0; parity < 2 && parity < npes; parity++) {
        last[parity] = npes - 1 - (npes - 1 - parity) % 2;
        CHECK(shmem_team_split_strided(SHMEM_TEAM_WORLD, last[parity], -2, last[parity] / 2 + 1,
                                       NULL, 0, &halves[parity]) == 0);
    }
    enter_group(halves[me % 2], last[me % 2], -2, last[me % 2] / 2 + 1);
    test();
    shmem_team_destroy(group.team);
    shmem_barrier_all();
}

/* Likewise, in ascending order, and all with one pSync. */
static inline void on_active_sets(void (*test)(void))
{
    enter_group(SHMEM_TEAM_INVALID, 0, 1, npes);
    test();
    enter_group(SHMEM_TEAM_INVALID, me % 2, 2, (npes - me % 2 + 1) / 2);
    test();
    shmem_barrier_all();
}

#endif
