/* Chooses how a stream's collective runs. These are pure functions, so all members agree. */
#ifndef HY_COLL_GPU_CHOICE_H
#define HY_COLL_GPU_CHOICE_H

#include "kernels/arguments.h"

typedef enum {
    HY_ONE_SHOT, /* By LL: each member sends the others all that they need. */
    HY_TWO_SHOT, /* By LL: a reduce-scatter, and then an allgather of its results. */
    HY_DIRECT    /* Between two barriers, each member works on the others' arrays. */
} hy_algorithm_t;

/* In all of these, `most_blocks` thread blocks may wait at once. */

/* This uses the task's team, collective, reduction and LL buffers. */
hy_algorithm_t hy_collective_choose(const hy_collective_task_t *task, size_t most_blocks);

/* Returns the size of the grid. The algorithm is the chosen one, and not HY_DIRECT. */
unsigned hy_ll_plan(const hy_collective_task_t *task, hy_algorithm_t algorithm, size_t most_blocks,
                    hy_ll_task_t *plan);

/* An LL block has a row for each other member, and at least one. */
static inline unsigned hy_ll_rows(const halyard_team_t *team)
{
    return team->size > 1 ? (unsigned)team->size - 1 : 1;
}

/* Returns the size of the grid. Only that of a collect or an alltoallv can differ between members.
 */
unsigned hy_direct_blocks(const hy_collective_task_t *task, size_t most_blocks);

/* Whether to use programmatic dependent launch. */
bool hy_direct_starts_early(const hy_collective_task_t *task);

hy_bounce_plan_t hy_bounce_plan(const hy_collective_task_t *task, uint64_t bounce_pool,
                                size_t most_blocks);

#endif
