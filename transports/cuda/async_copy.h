/*
 * Copies between pinned buffers and GPU memory that are started and polled, on a stream of the
 * second context. They are `enqueue` and `poll` of staging_backend.h.
 */
#ifndef HY_TRANSPORTS_CUDA_ASYNC_COPY_H
#define HY_TRANSPORTS_CUDA_ASYNC_COPY_H

#include "cuda/driver.h"

/* The second context is current. */
bool hy_async_copy_start(hy_reason_t *why);
void hy_async_copy_stop(const char *call, bool context_lives);

uint64_t hy_async_copy_enqueue(const char *call, bool is_upload, void *buffer, void *on_gpu,
                               size_t bytes);
uint64_t hy_async_copy_poll(const char *call);

#endif
