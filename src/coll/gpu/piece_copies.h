/* Enqueues the copies between a piece of a stream's arrays and the memory that stages it. */
#ifndef HY_COLL_GPU_PIECE_COPIES_H
#define HY_COLL_GPU_PIECE_COPIES_H

#include "coll/gpu/pieces.h"
#include "coll/gpu/stream_arrays.h"

/* A collective that is being enqueued in pieces. */
typedef struct {
    CUstream stream;
    const hy_collective_task_t *task;
    hy_addressable_t addressable;
    hy_pieces_t pieces;
} hy_staged_call_t;

/* Returns a grid that has enough blocks for `bytes`, and no more than it takes to fill PCIe. */
hy_grid_t hy_grid_for_staging(size_t bytes);

/* A kernel copies between memory that the GPU can address. */
void hy_stream_copy_strided(const hy_staged_call_t *staged, void *dest, const void *source,
                            halyard_strides_t strides);

/*
 * `packed` has the piece of each of the array's chunks, with no gaps. If the GPU cannot address the
 * array, the proxy copies it, and `packed` must be host memory.
 */
void hy_piece_pack(const hy_staged_call_t *staged, const hy_staged_piece_t *piece, char *packed);
void hy_piece_unpack(const hy_staged_call_t *staged, const hy_staged_piece_t *piece, char *packed);

/* The number of chunks in the source, or else in dest. */
size_t hy_chunks_in(const hy_collective_task_t *task, bool is_source);

#endif
