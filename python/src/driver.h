/*
 * The few calls of CUDA's driver that order and keep alive the arrays of a call. The module is
 * built without CUDA's headers. Each function returns false once it has raised.
 */
#ifndef HY_PY_DRIVER_H
#define HY_PY_DRIVER_H

#include "call.h"

enum { HY_PY_CUDA_NOT_READY = 600, HY_PY_STREAM_NON_BLOCKING = 1, HY_PY_EVENT_NO_TIMING = 2 };
enum { HY_PY_MEMOP_WRITE_64 = 5, HY_PY_MOST_MEMOPS = 255 };

/* CUstreamBatchMemOpParams, as a write uses it. */
typedef struct {
    int operation;
    uint64_t address, value;
    unsigned flags;
    uint64_t reserved[2];
} hy_py_memop_t;

/* clang-format off */
/* X(name, suffix of the symbol, parameters...) */
#define HY_PY_DRIVER_FUNCTIONS(X)                                                                 \
    X(cuCtxGetCurrent, , void **context)                                                          \
    X(cuCtxGetDevice, , int *device)                                                              \
    X(cuCtxPopCurrent, _v2, void **context)                                                       \
    X(cuCtxPushCurrent, _v2, void *context)                                                       \
    X(cuCtxSynchronize, , void)                                                                   \
    X(cuEventCreate, , void **event, unsigned flags)                                              \
    X(cuEventDestroy, _v2, void *event)                                                           \
    X(cuEventQuery, , void *event)                                                                \
    X(cuEventRecord, , void *event, hy_py_stream_t stream)                                        \
    X(cuGetErrorString, , int result, const char **text)                                          \
    X(cuPointerGetAttribute, , void *value, int attribute, uintptr_t address)                     \
    X(cuStreamBatchMemOp, _v2, hy_py_stream_t stream, unsigned count, hy_py_memop_t *operations,  \
      unsigned flags)                                                                             \
    X(cuStreamCreate, , hy_py_stream_t *stream, unsigned flags)                                   \
    X(cuStreamDestroy, _v2, hy_py_stream_t stream)                                                \
    X(cuStreamGetCtx, , hy_py_stream_t stream, void **context)                                    \
    X(cuStreamIsCapturing, , hy_py_stream_t stream, int *status)                                  \
    X(cuStreamSynchronize, , hy_py_stream_t stream)                                               \
    X(cuStreamWaitEvent, , hy_py_stream_t stream, void *event, unsigned flags)                    \
    X(cuThreadExchangeStreamCaptureMode, , int *mode)
/* clang-format on */

/* The GIL guards this. */
typedef struct {
#define HY_PY_DRIVER_MEMBER(name, suffix, ...) int (*name)(__VA_ARGS__);
    HY_PY_DRIVER_FUNCTIONS(HY_PY_DRIVER_MEMBER)
    void *context; /* The PE's, or NULL until a GPU has been attached. It outlives finalize. */
    int device;
    bool is_attached;
} hy_py_driver_t;

extern hy_py_driver_t hy_py_driver;

/* Takes the thread's context for the PE's, as the library has just done. */
bool hy_py_driver_attach(const hy_py_call_t *call);

/* `name` is the argument that needs the GPU. */
bool hy_py_check_attached(const hy_py_call_t *call, const char *name);

bool hy_py_check_cuda(const hy_py_call_t *call, int result);

/*
 * Runs `work`, which returns the driver's result, in the PE's context. A CUDA graph that some
 * thread is capturing on another stream is not disturbed.
 */
int hy_py_driver_run(int (*work)(void *argument), void *argument);

/* The same without the GIL, for work that can wait. */
bool hy_py_driver_wait(hy_py_call_t *call, int (*work)(void *argument), void *argument);

/* True for GPU memory and pinned memory. */
bool hy_py_driver_knows(const void *address);

#endif
