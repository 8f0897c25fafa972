/* Divides a staged collective into pieces. These are pure functions, so all members agree. */
#ifndef HY_COLL_GPU_PIECES_H
#define HY_COLL_GPU_PIECES_H

#include "kernels/arguments.h"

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
