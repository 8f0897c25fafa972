/* The CUDA driver, opened at run time so that one build also runs where there is none. */
#ifndef HY_TRANSPORTS_CUDA_DRIVER_H
#define HY_TRANSPORTS_CUDA_DRIVER_H

#include "util/error.h"

#include <cuda.h>

/* cuda.h renames many of these to their current versions, here and at each use alike. */
/* clang-format off */
#define HY_CUDA_FUNCTIONS(X)                                                                       \
    X(cuInit) X(cuGetErrorString) X(cuDriverGetVersion) X(cuDeviceGetName)                         \
    X(cuDeviceGet) X(cuDeviceGetCount) X(cuDeviceGetAttribute) X(cuDeviceGetP2PAttribute)          \
    X(cuDeviceCanAccessPeer)                                                                       \
    X(cuDeviceGetPCIBusId) X(cuDeviceTotalMem) X(cuDevicePrimaryCtxRetain)                         \
    X(cuDevicePrimaryCtxRelease) X(cuFlushGPUDirectRDMAWrites)                                     \
    X(cuCtxGetCurrent) X(cuCtxSetCurrent) X(cuCtxPushCurrent) X(cuCtxPopCurrent)                   \
    X(cuCtxDestroy) X(cuCtxSetLimit) X(cuCtxGetDevice) X(cuCtxSynchronize) X(cuCtxGetId)           \
    X(cuCtxGetFlags) X(cuFuncGetModule) X(cuModuleGetLoadingMode)                                  \
    X(cuMemAddressReserve) X(cuMemAddressFree) X(cuMemCreate) X(cuMemRelease) X(cuMemMap)          \
    X(cuMemUnmap) X(cuMemSetAccess) X(cuMemExportToShareableHandle) X(cuMemRetainAllocationHandle) \
    X(cuMemImportFromShareableHandle) X(cuMemHostRegister) X(cuMemHostUnregister)                  \
    X(cuMemcpyAsync) X(cuMemcpy2DAsync) X(cuMemsetD8Async) X(cuPointerGetAttributes)               \
    X(cuModuleLoadData) X(cuModuleUnload) X(cuModuleGetFunction) X(cuModuleGetGlobal)              \
    X(cuFuncGetAttribute) X(cuLaunchKernelEx) X(cuOccupancyMaxActiveBlocksPerMultiprocessor)       \
    X(cuCtxGetStreamPriorityRange) X(cuStreamCreateWithPriority)                                   \
    X(cuThreadExchangeStreamCaptureMode) X(cuMemAlloc) X(cuMemFree)                                \
    X(cuStreamCreate) X(cuStreamDestroy) X(cuStreamSynchronize) X(cuStreamIsCapturing)             \
    X(cuStreamBatchMemOp) X(cuStreamQuery) X(cuMemcpyHtoDAsync) X(cuMemcpyDtoHAsync)               \
    X(cuStreamWriteValue32) X(cuStreamWriteValue64) X(cuMemGetAllocationPropertiesFromHandle)      \
    X(cuEventCreate) X(cuEventDestroy) X(cuEventRecord) X(cuEventQuery) X(cuLibraryGetModule)
/* clang-format on */

#define HY_CUDA_POINTER(name) __typeof__(name) *name;
typedef struct {
    HY_CUDA_FUNCTIONS(HY_CUDA_POINTER)
    /* The headers of each major release give cuCtxCreate other parameters. */
    CUresult (*cuCtxCreate_v2)(CUcontext *context, unsigned flags, CUdevice device);
    /* Before CUDA 13 the plain name gives all MIG instances of a GPU the same identity. */
    CUresult (*cuDeviceGetUuid_v2)(CUuuid *uuid, CUdevice device);

    /* The headers of CUDA 12.0 lack these. The last four can be NULL before driver 12.4. */
    CUresult (*cuCtxSetFlags)(unsigned flags);
    CUresult (*cuFuncGetName)(const char **name, CUfunction function);
    CUresult (*cuModuleGetFunctionCount)(unsigned *count, CUmodule module);
    CUresult (*cuModuleEnumerateFunctions)(CUfunction *functions, unsigned count, CUmodule module);
    CUresult (*cuFuncLoad)(CUfunction function);
} hy_cuda_driver_t;

extern HY_HIDDEN hy_cuda_driver_t hy_cuda;

/* The attached GPU. The context is NULL while there is none. */
extern HY_HIDDEN CUcontext hy_cuda_context;
extern HY_HIDDEN CUdevice hy_cuda_device;

/*
 * When cudaDeviceReset destroys a context and CUDA creates it again, the handle stays the same but
 * this ID changes.
 */
extern HY_HIDDEN unsigned long long hy_cuda_context_id;

#define HY_RESET_ADVICE                                                                         \
    "cudaDeviceReset has cut this PE off from its symmetric GPU and pinned memory; reset only " \
    "after shmem_finalize, or before the first allocation of such memory"

/* Whether the attached context is still the one that was attached. */
bool hy_cuda_context_lives(void);

/* Opens the driver without starting it. */
bool hy_cuda_load(hy_reason_t *why);

/* Opens and starts it, and counts the GPUs. Fails if there are none. */
bool hy_cuda_start(int *ngpus, hy_reason_t *why);

/* If `result` is a failure of `action`, hy_cuda_check is fatal and hy_cuda_try fills `why`. */
void hy_cuda_check(const char *call, const char *action, CUresult result);
bool hy_cuda_try(hy_reason_t *why, const char *action, CUresult result);

/* An attribute of the attached GPU; 0 if the driver is too old to know it. */
int hy_cuda_attribute(CUdevice_attribute attribute);

/* What the attached GPU can do in the memory of GPU number `gpu`, which may be itself. */
bool hy_cuda_query_p2p(int gpu, bool *is_reachable, bool *has_atomics, hy_reason_t *why);

/*
 * These push and pop the attached context. Any thread may call the library, so each use of the
 * driver stands between them. Entering after cudaDeviceReset is fatal.
 */
void hy_cuda_enter(const char *call);
void hy_cuda_leave(const char *call);

/*
 * Creates a non-blocking stream of the highest priority, which shares no connection with streams of
 * default priority.
 */
bool hy_cuda_create_stream(CUstream *stream, hy_reason_t *why);

/*
 * A thread that waits for a stream invalidates other threads' graph captures, unless its capture
 * mode is relaxed.
 */
void hy_cuda_swap_capture_mode(const char *call, CUstreamCaptureMode *mode);

/*
 * A context guard makes a context current and relaxes the thread's capture mode; leaving it undoes
 * both. Neither call is fatal. hy_cuda_guard_leave returns `result` if that is a failure, and
 * otherwise its own result.
 */
typedef struct {
    CUstreamCaptureMode callers_mode;
    bool has_pushed;
} hy_cuda_guard_t;
CUresult hy_cuda_guard_enter(CUcontext context, hy_cuda_guard_t *guard);
CUresult hy_cuda_guard_leave(hy_cuda_guard_t guard, CUresult result);

/* After cudaDeviceReset, or in an exit handler, the driver has freed all that the context had. */
static inline bool hy_cuda_is_gone(CUresult result)
{
    return result == CUDA_ERROR_DEINITIALIZED || result == CUDA_ERROR_CONTEXT_IS_DESTROYED ||
           result == CUDA_ERROR_INVALID_CONTEXT;
}

/* For clean-up steps, which have nothing left to do once the context is gone. */
static inline void hy_cuda_check_unless_gone(const char *call, const char *action, CUresult result)
{
    if (!hy_cuda_is_gone(result))
        hy_cuda_check(call, action, result);
}

static inline CUdeviceptr hy_cuda_address(const void *address)
{
    return (CUdeviceptr)(uintptr_t)address;
}

#endif
