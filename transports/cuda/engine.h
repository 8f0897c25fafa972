/* The CPU's way to GPU memory: blocking copies and atomics, on a stream of the library's own. */
#ifndef HY_TRANSPORTS_CUDA_ENGINE_H
#define HY_TRANSPORTS_CUDA_ENGINE_H

#include "cuda/driver.h"
#include "transport.h"

/* Enqueues a kernel that does an atomic request and stores the old value at `old`. */
typedef void hy_cuda_atomic_t(const char *call, CUstream stream, const hy_request_t *request,
                              uint64_t *old);

/* In pinned memory. */
typedef struct {
    uint64_t old_value;
    _Atomic uint32_t receipt; /* The number of the latest word written. */
} hy_cuda_answers_t;

extern HY_HIDDEN const hy_transport_t hy_cuda_transport;

/* `pinned` is the engine's to use until it stops. The caller has entered the context. */
bool hy_cuda_engine_start(hy_cuda_atomic_t *atomic, hy_cuda_answers_t *pinned, hy_reason_t *why);
void hy_cuda_engine_stop(const char *call, bool context_lives);

/* It waits for no other stream. */
CUstream hy_cuda_engine_stream(void);
void hy_cuda_engine_finish(const char *call);

/* Both block. */
void hy_cuda_upload(const char *call, uint64_t address, const void *source, size_t bytes);
void hy_cuda_zero(const char *call, void *address, size_t bytes);

/* Between any two kinds of memory, with a GPU attached or not. */
bool hy_cuda_copy(void *dest, const void *source, size_t bytes, hy_reason_t *why);

/* Whether the driver knows `address` as GPU memory or as pinned memory. */
bool hy_cuda_knows(const void *address);
bool hy_cuda_is_gpu_memory(const void *address);

#endif
