/* Chooses how a stream's collective runs. These are pure functions, so all members agree. */
#ifndef HY_COLL_GPU_CHOICE_H
#define HY_COLL_GPU_CHOICE_H

#include "kernels/arguments.h"

/* Divides an LL pool of `bytes` at `address` among up to `blocks` thread blocks. */
hy_ll_pool_t hy_ll_pool_divide(uint64_t address, size_t bytes, size_t blocks, int members);

/*
 * Sets the task's algorithms and the size of its grid, from its team, collective, reduction and
 * pool. `most_blocks` may wait at once. Only the grid of a collect or an alltoallv can differ
 * between members.
 */
void hy_collective_choose(hy_collective_task_t *task, size_t most_blocks, bool kernels_wait);

#endif
