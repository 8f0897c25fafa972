/*
 * RMA, AMOs and copies on GPU memory for the program's CPU threads. Each operation goes to the
 * service kernel, to a staged copy through the GPU's copy engines, or to the driver's copy.
 */
#ifndef HY_TRANSPORTS_CUDA_COPY_H
#define HY_TRANSPORTS_CUDA_COPY_H

#include "cuda/driver_copy.h"
#include "cuda/service_instance.h"

#include <sched.h>

/* What the CPU and the GPU share. It lies in pinned memory. */
typedef struct {
    hy_service_queues_t queues[HY_SERVICE_INSTANCES];
    hy_driver_results_t results;
} hy_gpu_copy_shared_t;

/* `pinned` is zeroed, and in use until hy_gpu_copy_stop. The caller has entered the context. */
bool hy_gpu_copy_start(hy_cuda_atomic_t *atomic, hy_service_launch_t *launch,
                       hy_gpu_copy_shared_t *pinned, hy_reason_t *why);
void hy_gpu_copy_stop(const char *call, bool context_lives);

/*
 * Enables the fast paths once the GPU is attached; it cannot fail. This PE may use `cores` of the
 * `processors`.
 */
void hy_gpu_copy_open(const char *call, const cpu_set_t *processors, size_t cores,
                      bool uses_service);

/* A put, an atomic that fetches nothing or a non-blocking get may be incomplete on return. */
extern HY_HIDDEN const hy_transport_t hy_cuda_transport;

/* Completes what any thread has submitted. */
void hy_gpu_copy_flush(const char *call);

/* A blocking copy between any two kinds of memory, with or without an attached GPU. */
bool hy_gpu_copy_blocking(const char *call, void *dest, const void *source, size_t bytes,
                          hy_reason_t *why);

#endif
