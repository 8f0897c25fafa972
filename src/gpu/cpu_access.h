/* Gives src/rma the transports, the server and the staging copies for GPU memory. */
#ifndef HY_GPU_CPU_ACCESS_H
#define HY_GPU_CPU_ACCESS_H

#include "cuda/copy.h"
#include "cuda/server.h"
#include "gpu/served_atomics.h"

/* This file's pinned memory. */
typedef struct {
    hy_gpu_copy_shared_t copy;
    hy_atomic_result_t atomic_result;
    hy_cuda_server_memory_t server;
} hy_cpu_access_t;

/* Installs the transports for GPU memory. It is the first step of attaching. */
bool hy_cpu_access_start(hy_cpu_access_t *pinned, hy_reason_t *why);

/* Starts to serve other PEs' requests for GPU memory, if any need that. The P2P levels are known.
 */
bool hy_cpu_access_open(const char *call, hy_reason_t *why);

/*
 * Lets the network transfer GPU memory itself, if it can. A job of several nodes calls this after
 * the heaps are open, and before any kernel can wait for this PE.
 */
void hy_cpu_access_share_with_network(const char *call);

/* Opens the copy paths and staging to the program's threads. It is the last of these steps. */
void hy_cpu_access_enable_copies(const char *call);
void hy_cpu_access_stop(const char *call, bool context_lives);

/*
 * Makes the server use a second context, if it does not yet. On one node with full P2P access, only
 * graphs, and GPU callers' transfers between host and GPU memory, need this.
 */
void hy_cpu_access_use_second_context(const char *call);

#endif
