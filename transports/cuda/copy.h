/*
 * The copy engine: the way of the program's CPU threads to GPU memory. For each operation it
 * chooses between the agent, a ring that the GPU's copy engines serve, and the driver's own copy.
 */
#ifndef HY_TRANSPORTS_CUDA_COPY_H
#define HY_TRANSPORTS_CUDA_COPY_H

#include "cuda/driver_copy.h"
#include "cuda/service.h"

#include <sched.h>

/* In pinned memory. */
typedef struct {
    hy_service_queues_t mailboxes[HY_SERVICE_INSTANCES];
    hy_cuda_answers_t answers;
} hy_gpu_copy_shared_t;

/* `pinned` is zeroed, and the engine's until it stops. The caller has entered the context. */
bool hy_gpu_copy_start(hy_cuda_atomic_t *atomic, hy_service_launch_t *launch,
                       hy_gpu_copy_shared_t *pinned, hy_reason_t *why);
void hy_gpu_copy_stop(const char *call, bool context_lives);

/* Once the GPU is attached. `cores` of the `processors` are this PE's to use. It cannot fail. */
void hy_gpu_copy_open(const char *call, const cpu_set_t *processors, size_t cores, bool uses_agent);

/* A put, an atomic that fetches nothing or a non-blocking get may be incomplete on return. */
void hy_gpu_copy_submit(const char *call, const hy_request_t *request);

/* Completes what any thread has submitted. */
void hy_gpu_copy_flush(const char *call);

/* Between any two kinds of memory, with a GPU attached or not. It blocks. */
bool hy_gpu_copy_blocking(const char *call, void *dest, const void *source, size_t bytes,
                          hy_reason_t *why);

#endif
