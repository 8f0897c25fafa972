/*
 * The untyped cores of the point-to-point calls on streams. stream_access.c and stream_waits.c
 * define them, or absent.c in a build without CUDA.
 */
#ifndef HY_GPU_STREAM_H
#define HY_GPU_STREAM_H

#include "rma/strided.h"
#include "team/team.h"

#include <shmemx.h>

typedef struct CUstream_st *hy_stream_t;

/* clang-format off */

/* X(name, parameters...) stands for void hy_stream_NAME(const char *call, parameters...). */
#define HY_STREAM_CORES(X)                                                                         \
    X(put, hy_stream_t stream, void *dest, const void *source, size_t bytes, int pe)               \
    X(get, hy_stream_t stream, void *dest, const void *source, size_t bytes, int pe)               \
    X(put_signal, hy_stream_t stream, void *dest, const void *source, size_t bytes,                \
      uint64_t *sig_addr, uint64_t signal, int sig_op, int pe)                                     \
    X(put_strided, hy_stream_t stream, void *dest, const void *source,                             \
      const halyard_strides_t *strides, int pe)                                                    \
    X(get_strided, hy_stream_t stream, void *dest, const void *source,                             \
      const halyard_strides_t *strides, int pe)                                                    \
    X(put_element, hy_stream_t stream, void *dest, const void *value, size_t size, int pe)         \
    X(atomic, hy_stream_t stream, halyard_atomic_t op, const void *target, size_t size,            \
      const void *operand, const void *compare, void *fetched, int pe)                             \
    X(copy, hy_stream_t stream, void *dest, const void *source, size_t bytes)                      \
    X(quiet, hy_stream_t stream)                                                                   \
    X(wait_until, hy_stream_t stream, const void *word, int cmp, uint64_t value,                   \
      halyard_element_t element)                                                                   \
    X(wait_array_all, hy_stream_t stream, const halyard_array_wait_t *array_wait)                  \
    X(consume, hy_stream_t stream, uint64_t *sig_addr, uint64_t count)

#define HY_DECLARE_STREAM_CORE(name, ...) void hy_stream_##name(const char *call, __VA_ARGS__);
HY_STREAM_CORES(HY_DECLARE_STREAM_CORE)

/* clang-format on */

/* A call on a stream only enqueues its work, so the non-blocking forms are the same functions. */
#define hy_stream_put_nbi hy_stream_put
#define hy_stream_get_nbi hy_stream_get
#define hy_stream_put_signal_nbi hy_stream_put_signal
#define hy_stream_atomic_nbi hy_stream_atomic

/* These checks run on the CPU, and need no stream. */
#define hy_stream_strides(call, stream, ...) hy_strides(call, __VA_ARGS__)
#define hy_stream_team_of(call, stream, handle) hy_team_of(call, handle)

#endif
