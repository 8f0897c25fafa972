/*
 * Routes the CPU's calls on GPU memory, by the P2P level of the target and the execution context of
 * the calling thread.
 */
#ifndef HY_GPU_CPU_ACCESS_H
#define HY_GPU_CPU_ACCESS_H

#include "cuda/copy.h"
#include "cuda/staging.h"
#include "gpu/served_atomics.h"

/* This file's pinned memory. */
typedef struct {
    hy_gpu_copy_shared_t copy;
    hy_atomic_result_t atomic_result;
    hy_staging_t staging;
} hy_cpu_access_t;

/* Installs the transports for GPU memory. It is the first step of attaching. */
bool hy_cpu_access_start(hy_cpu_access_t *pinned, hy_reason_t *why);

/*
 * Starts to serve other PEs' requests for GPU memory, if any need that. The P2P levels are known.
 */
bool hy_cpu_access_open(const char *call, hy_reason_t *why);

/*
 * Lets UCX transfer GPU memory itself, if it can. A job of several nodes calls this after the heaps
 * are open, and before any kernel can wait for this PE.
 */
void hy_cpu_access_enable_ucx(const char *call);

/* Opens the copy pipeline to the program's threads. It is the last of these steps. */
void hy_cpu_access_enable_copies(const char *call);

/* Called once the GPU is idle or its context is gone, when a quiet has nothing more to flush. */
void hy_cpu_access_drained(void);
void hy_cpu_access_stop(const char *call, bool context_lives);

/*
 * Marks the calling thread as one that kernels wait for, so that its calls never wait for those of
 * the program.
 */
void hy_cpu_access_for_kernels(const char *call);

#endif
