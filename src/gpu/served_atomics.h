/*
 * Atomics on GPU memory that a spinning kernel may be waiting for. Each needs a kernel of the
 * library's. The lock of cuda/server.c guards this file's state.
 *
 * A launch in the program's context blocks while the program waits in cudaMemcpy or cudaFree. A
 * launch in the second context does not, but without MPS it has to wait for a time slice. So
 * without MPS a worker thread first launches in the program's context, and a second launch follows
 * in the second context if that takes long. Whichever kernel claims the sequence number first does
 * the atomic.
 */
#ifndef HY_GPU_SERVED_ATOMICS_H
#define HY_GPU_SERVED_ATOMICS_H

#include "cuda/server.h"
#include "kernels/arguments.h"

/* The kernel's response, in pinned memory. It writes `sequence` last, and the CPU polls that. */
typedef struct {
    uint64_t old_value, sequence;
} hy_atomic_result_t;

/* Turns an atomic request into the argument of a kernel, which leaves the old value at `old`. */
hy_word_task_t hy_atomic_task(const hy_request_t *request, uint64_t *old);

/* The program's context is current. */
bool hy_served_atomics_start(hy_atomic_result_t *pinned, hy_reason_t *why);
void hy_served_atomics_stop(const char *call, bool context_lives);

/*
 * These load the kernel into the second context, which is current. Warming up also runs it once,
 * so no other kernel may be waiting then.
 */
bool hy_served_atomics_load(hy_reason_t *why);
bool hy_served_atomics_warm_up(hy_reason_t *why);

hy_cuda_server_atomic_t hy_serve_atomic;

#endif
