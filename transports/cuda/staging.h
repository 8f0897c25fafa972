/*
 * The way to GPU memory for work that a spinning kernel may be waiting for. Its copies and stores
 * go through pinned memory of its own, and need no multiprocessor.
 */
#ifndef HY_TRANSPORTS_CUDA_STAGING_H
#define HY_TRANSPORTS_CUDA_STAGING_H

#include "cuda/driver.h"
#include "serve.h"

/* In pinned memory. */
typedef struct {
    _Alignas(256) char room[HY_MIB];
} hy_staging_t;

/* Only background work gives it local operands on the GPU, whose copy may need a multiprocessor. */
extern HY_HIDDEN const hy_server_t hy_staging_server;

/* Does an atomic that needs a kernel and returns the old value. The stream's context is current. */
typedef uint64_t hy_staging_atomic_t(const char *call, CUstream stream,
                                     const hy_request_t *request);

/* The caller has entered the context. */
bool hy_staging_start(hy_staging_atomic_t *atomic, hy_staging_t *pinned, hy_reason_t *why);
void hy_staging_stop(const char *call, bool context_lives);

/*
 * While a thread of the program waits for a kernel in cudaMemcpy, cudaFree or a first launch, no
 * copy can be made in its context. This moves to a second one, once, and calls `furnish` in it.
 */
bool hy_staging_use_own_context(const char *call, bool (*furnish)(hy_reason_t *why),
                                hy_reason_t *why);

/* The context of its copies. */
CUcontext hy_staging_context(void);

/* These block. A strided upload's blocks are at most the room's size. */
void hy_staging_upload_strided(const char *call, char *on_gpu, const char *on_host,
                               const halyard_strides_t *strides);
void hy_staging_upload(const char *call, void *on_gpu, const void *on_host, size_t bytes);
void hy_staging_download(const char *call, void *on_host, const void *on_gpu, size_t bytes);

#endif
