/* Tells kernels which OpenSHMEM contexts are live, so that they catch a stale one. */
#ifndef HY_GPU_CONTEXTS_H
#define HY_GPU_CONTEXTS_H

#include <stdbool.h>

void hy_gpu_contexts_start(const char *call);

/* The caller has entered the CUDA context, if that still exists. */
void hy_gpu_contexts_stop(const char *call, bool context_lives);

#endif
