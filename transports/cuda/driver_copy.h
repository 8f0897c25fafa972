/*
 * Copies and AMOs that the driver does, on a stream of the library's that waits for no other. They
 * need no ring, thread or service kernel, so every other path can fall back on them.
 */
#ifndef HY_TRANSPORTS_CUDA_DRIVER_COPY_H
#define HY_TRANSPORTS_CUDA_DRIVER_COPY_H

#include "cuda/driver.h"
#include "transport.h"

/* Enqueues a kernel that does an atomic request and stores the old value at `old`. */
typedef void hy_cuda_atomic_t(const char *call, CUstream stream, const hy_request_t *request,
                              uint64_t *old);

/* The GPU writes these and the CPU reads them. They lie in pinned memory. */
typedef struct {
    uint64_t old_value;
    _Atomic uint32_t ack; /* The sequence number of the latest word written. */
} hy_driver_results_t;

/* The stream and `pinned` are in use until hy_driver_copy_stop. */
void hy_driver_copy_start(CUstream on, hy_cuda_atomic_t *atomic, hy_driver_results_t *pinned);
void hy_driver_copy_stop(void);

CUstream hy_cuda_stream(void);

/* Waits for that stream. The caller has entered the context. */
void hy_cuda_finish(const char *call);

/* All of these block. hy_driver_atomic returns the old value. */
void hy_cuda_upload(const char *call, uint64_t address, const void *source, size_t bytes);
void hy_cuda_zero(const char *call, void *address, size_t bytes);
uint64_t hy_driver_atomic(const char *call, const hy_request_t *request);
CUresult hy_driver_copy(void *dest, const void *source, size_t bytes);

/*
 * hy_driver_copy for a PE with no attached GPU. It takes any kind of memory, and works even if no
 * driver is installed.
 */
bool hy_driver_copy_unattached(void *dest, const void *source, size_t bytes, hy_reason_t *why);

#endif
