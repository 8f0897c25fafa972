/* Gives a stream's whole collective to the CPUs. */
#ifndef HY_COLL_GPU_STREAM_FALLBACK_H
#define HY_COLL_GPU_STREAM_FALLBACK_H

#include "coll/gpu/stream_arrays.h"

/* `flags` are those of halyard_piece_t. The second also makes the stream wait for the CPUs. */
halyard_fallback_t hy_stream_fallback_for(const hy_collective_task_t *task, uint32_t flags);
void hy_stream_fall_back(CUstream stream, const hy_collective_task_t *task, uint32_t flags);

/* The same for a collect or an alltoallv with any arrays (coll/gpu/host_rounds.h). */
void hy_stream_fall_back_in_rounds(CUstream stream, const hy_collective_task_t *task,
                                   hy_addressable_t addressable);

#endif
