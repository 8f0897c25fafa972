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

/* How much of a reduction's chunk is staged at a time, if GPUs alone cannot do it. */
enum { HY_STAGED_PIECE_BYTES = 4 << 20 };

typedef struct {
    size_t offset, bytes; /* In the chunk. */
    bool is_on_rail;      /* Else the whole team's CPUs combine all members' terms. */
} hy_reduction_piece_t;

/*
 * Returns the piece that follows `previous`, or with NULL the first, which is never on a rail and
 * may be empty. An empty one follows the last. `node_size` is 0 unless each
 * node's GPUs can combine their own terms.
 */
hy_reduction_piece_t hy_next_reduction_piece(const hy_collective_task_t *task, int node_size,
                                             const hy_reduction_piece_t *previous);

#endif
