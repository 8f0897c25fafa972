/* Checks the arrays of a stream's collective. Each may be any memory of the caller's. */
#ifndef HY_COLL_GPU_STREAM_ARRAYS_H
#define HY_COLL_GPU_STREAM_ARRAYS_H

#include "gpu/launch.h"

/* Whether the GPU can address each array. */
typedef struct {
    bool source, dest;
} hy_addressable_t;

/* It needs the task's team and arguments. */
hy_addressable_t hy_stream_check_arrays(CUstream stream, const hy_collective_task_t *task);

/* It is fatal if the proxy cannot use the arrays where they are. */
void hy_stream_check_for_fallback(const hy_collective_task_t *task);

#endif
