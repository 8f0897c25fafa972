/*
 * The untyped cores of barriers and collectives on streams. stream_sync.c has the barrier, and a
 * build without CUDA defines them all in absent.c.
 */
#ifndef HY_COLL_GPU_STREAM_COLLECTIVES_H
#define HY_COLL_GPU_STREAM_COLLECTIVES_H

#include "gpu/stream.h"

#include <halyard/device/collective.h>

/* clang-format off */

/* The entries have the form of those in HY_STREAM_CORES. */
#define HY_STREAM_COLLECTIVES(X)                                                                   \
    X(barrier, hy_stream_t stream, shmem_team_t handle)                                            \
    X(broadcast, HY_STREAM_ARRAYS, size_t bytes, int root)                                         \
    X(collect, HY_STREAM_ARRAYS, size_t bytes)                                                     \
    X(fcollect, HY_STREAM_ARRAYS, size_t bytes)                                                    \
    X(alltoall, HY_STREAM_ARRAYS, ptrdiff_t dst, ptrdiff_t sst, size_t count, size_t size)         \
    X(alltoallv, HY_STREAM_ARRAYS, const halyard_counts_t *counts, size_t element_bytes)           \
    X(reduce, HY_STREAM_ARRAYS, size_t count, halyard_reduction_t reduction,                       \
      halyard_element_t element)                                                                   \
    X(reduce_scatter, HY_STREAM_ARRAYS, size_t count, halyard_reduction_t reduction,               \
      halyard_element_t element)
#define HY_STREAM_ARRAYS hy_stream_t stream, const hy_team_t *team, void *dest, const void *source

HY_STREAM_COLLECTIVES(HY_DECLARE_STREAM_CORE)

/* clang-format on */

#endif
