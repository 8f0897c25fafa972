/*
 * The way to GPU memory for work that a spinning kernel may be waiting for. It has a stream and
 * pinned memory of its own: the driver's copy of pageable memory can queue behind the program's.
 * Copies and stores need no multiprocessor.
 */
#ifndef HY_TRANSPORTS_CUDA_STAGING_H
#define HY_TRANSPORTS_CUDA_STAGING_H

#include "cuda/engine.h"
#include "serve.h"

/* In pinned memory. */
typedef struct {
    _Alignas(256) char room[HY_MIB];
} hy_staging_t;

/* Its requests' local operands are host memory. */
extern HY_HIDDEN const hy_server_t hy_staging_server;

/* The caller has entered the context. */
bool hy_staging_start(hy_cuda_atomic_t *atomic, hy_staging_t *pinned, hy_reason_t *why);
void hy_staging_stop(const char *call, bool context_lives);

/* Both block. */
void hy_staging_upload(const char *call, void *on_gpu, const void *on_host, size_t bytes);
void hy_staging_download(const char *call, void *on_host, const void *on_gpu, size_t bytes);

#endif
