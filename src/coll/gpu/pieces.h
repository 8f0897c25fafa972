/*
 * Divides a stream's staged collective into pieces. These are pure functions of what the members'
 * signatures cover, so all members agree.
 */
#ifndef HY_COLL_GPU_PIECES_H
#define HY_COLL_GPU_PIECES_H

#include "kernels/arguments.h"

enum {
    HY_STAGED_PIECE_BYTES = 4 << 20,  /* The most that a member stages for one piece. */
    HY_PACKED_PIECE_BYTES = 32 << 20, /* The most that a piece on rails has for all members. */
    HY_SHARED_PIECE_BYTES = 16 << 20  /* The most that all members' terms have in shared memory. */
};

typedef enum {
    HY_BY_CPUS,  /* The whole team's CPUs do the collective on each piece. */
    HY_BY_RAILS, /* The GPUs of each node work together, and the CPUs of each rail. */
    HY_BY_GPUS   /* The GPUs of one node reduce each piece in pinned memory that they share. */
} hy_staged_algorithm_t;

typedef struct {
    hy_staged_algorithm_t algorithm;
    int node_size;
    size_t count; /* It is at least 1. */

    /* The pieces divide so much of the chunk evenly. Any rest is one more, for the whole team. */
    size_t divided_bytes, piece_bytes;

    /* Otherwise one piece has it all, and its collective has the signature of the call. */
    bool needs_comparison;
} hy_pieces_t;

/*
 * The task has its team and its arguments, and is no collect or alltoallv. `node_size` is 0 unless
 * the team spans nodes whose GPUs can do collectives of their own. `shares_memory` says that all
 * members' GPUs can address one pinned buffer.
 */
hy_pieces_t hy_pieces_plan(const hy_collective_task_t *task, int node_size, bool shares_memory);

typedef struct {
    size_t offset, bytes; /* In each chunk. */
    bool is_on_rail;
    bool keeps_floats; /* Halves are staged as floats, so that they are rounded once. */
    size_t part_bytes; /* The members of a node divide a broadcast's or a reduction's piece. */

    /* The collective that CPUs do for it. Its arrays lie at these offsets of the staging memory. */
    halyard_collective_t staged;
    int members;
    size_t source_at, dest_at, staging_bytes;
} hy_staged_piece_t;

/* No piece needs more staging memory than the first or the last. */
hy_staged_piece_t hy_piece_at(const hy_collective_task_t *task, const hy_pieces_t *pieces,
                              size_t index);

#endif
