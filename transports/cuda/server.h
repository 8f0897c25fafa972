/*
 * Executes requests on GPU memory for other PEs and for the proxy, which a spinning kernel may be
 * waiting for. Its copies and stores have pinned memory of their own, and need no SM.
 */
#ifndef HY_TRANSPORTS_CUDA_SERVER_H
#define HY_TRANSPORTS_CUDA_SERVER_H

#include "cuda/driver.h"
#include "serve.h"

/* This lies in pinned memory. */
typedef struct {
    _Alignas(256) char ring_memory[HY_MIB];
} hy_cuda_server_memory_t;

/*
 * Only background work passes local operands in GPU memory, whose copy may need an SM. The caller
 * of hy_cuda_server_start supplies its `buffers`.
 */
extern HY_HIDDEN hy_server_t hy_cuda_server;

/* Does an atomic that needs a kernel and returns the old value. The stream's context is current. */
typedef uint64_t hy_cuda_server_atomic_t(const char *call, CUstream stream,
                                         const hy_request_t *request);

/* The caller has entered the context. */
bool hy_cuda_server_start(hy_cuda_server_atomic_t *atomic, hy_cuda_server_memory_t *pinned,
                          hy_reason_t *why);
void hy_cuda_server_stop(const char *call, bool context_lives);

/*
 * While a thread of the program waits for a kernel in cudaMemcpy, cudaFree or a first launch, no
 * copy can be made in its context. The first call of this creates a second context for the server,
 * and calls `load` with that context current.
 */
bool hy_cuda_server_use_own_context(const char *call, bool (*load)(hy_reason_t *why),
                                    hy_reason_t *why);

/* The context in which the server makes its copies. */
CUcontext hy_cuda_server_context(void);

/* These block. A strided upload's blocks must each fit in the ring memory. */
void hy_cuda_server_upload_strided(const char *call, char *on_gpu, const char *on_host,
                                   const halyard_strides_t *strides);
void hy_cuda_server_upload(const char *call, void *on_gpu, const void *on_host, size_t bytes);
void hy_cuda_server_download(const char *call, void *on_host, const void *on_gpu, size_t bytes);

#endif
