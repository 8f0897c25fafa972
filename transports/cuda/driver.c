#include "cuda/driver.h"

#include "util/descriptors.h"
#include "util/dynamic.h"
#include "util/system.h"
#include "util/thread.h"

#include <pthread.h>

#define NO_GPU_ADVICE "use SHMEMX_SPACE_HOST where shmemx_space_available gives 0"

#define ENTRY(name) HY_DYNAMIC_ENTRY(hy_cuda_driver_t, name)

hy_cuda_driver_t hy_cuda;
CUcontext hy_cuda_context;
CUdevice hy_cuda_device;
unsigned long long hy_cuda_context_id;

/*
 * The driver does not report that it ran out of file descriptors, and it closes those that it took.
 * So a failure is put down to them if fewer than this many are free.
 */
enum { SPARE_DESCRIPTORS = 32 };
#define OUT_OF_DESCRIPTORS \
    "; few descriptors are left, so raise the limit on open files (ulimit -n)"

static bool loaded;
static hy_reason_t why_not_loaded;

static void load_once(void)
{
    static const hy_dynamic_entry_t entries[] = {HY_CUDA_FUNCTIONS(ENTRY) ENTRY(
        cuCtxCreate_v2) ENTRY(cuDeviceGetUuid_v2) ENTRY(cuCtxSetFlags)};
    static const hy_dynamic_entry_t optional[] = {ENTRY(cuFuncGetName) ENTRY(
        cuModuleGetFunctionCount) ENTRY(cuModuleEnumerateFunctions) ENTRY(cuFuncLoad)};
    hy_reason_t why;

    loaded =
        hy_dynamic_load("libcuda.so.1", entries, HY_COUNT(entries), &hy_cuda, &why) ||
        hy_fail(&why_not_loaded,
                "no GPU: a driver for CUDA 12.1 or later cannot be loaded (%s); " NO_GPU_ADVICE,
                why.text);
    if (loaded)
        (void)hy_dynamic_load("libcuda.so.1", optional, HY_COUNT(optional), &hy_cuda, &why);
}

bool hy_cuda_load(hy_reason_t *why)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    if (pthread_once(&once, load_once) == 0 && loaded)
        return true;
    *why = why_not_loaded;
    return false;
}

static const char *describe(CUresult result)
{
    const char *text = NULL;

    return hy_cuda.cuGetErrorString(result, &text) == CUDA_SUCCESS ? text : "unknown CUDA error";
}

bool hy_cuda_start(int *ngpus, hy_reason_t *why)
{
    if (!hy_cuda_load(why))
        return false;

    hy_reserve_standard_descriptors();

    /* The driver's threads must not take the program's signals. */
    const sigset_t signals = hy_signals_block("starting CUDA");
    CUresult result = hy_cuda.cuInit(0);
    hy_signals_restore("starting CUDA", &signals);
    if (result == CUDA_SUCCESS)
        result = hy_cuda.cuDeviceGetCount(ngpus);
    if (result == CUDA_SUCCESS && *ngpus == 0)
        result = CUDA_ERROR_NO_DEVICE;
    if (result != CUDA_SUCCESS && !hy_has_descriptors(SPARE_DESCRIPTORS))
        return hy_fail(why, "no GPU: %s" OUT_OF_DESCRIPTORS, describe(result));
    return result == CUDA_SUCCESS ||
           hy_fail(why, "no GPU: %s; check nvidia-smi and CUDA_VISIBLE_DEVICES, or " NO_GPU_ADVICE,
                   describe(result));
}

static const char *remedy(CUresult result)
{
    if (!hy_has_descriptors(SPARE_DESCRIPTORS))
        return OUT_OF_DESCRIPTORS;
    switch (result) {
    case CUDA_ERROR_OUT_OF_MEMORY:
        return "; ask for less, or run fewer PEs on each GPU";
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
        return "; configure Halyard with this GPU in --with-cuda-arch";
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
        return "; update the driver, or build Halyard with an older nvcc";
    case CUDA_ERROR_CONTEXT_IS_DESTROYED:
        return "; " HY_RESET_ADVICE;
    case CUDA_ERROR_INVALID_HANDLE:
        return "; pass a live stream of the PE's GPU";
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_LAUNCH_FAILED:
        return "; an earlier kernel failed: find it with compute-sanitizer";
    default:
        return "";
    }
}

bool hy_cuda_try(hy_reason_t *why, const char *action, CUresult result)
{
    return result == CUDA_SUCCESS ||
           hy_fail(why, "cannot %s: %s%s", action, describe(result), remedy(result));
}

void hy_cuda_check(const char *call, const char *action, CUresult result)
{
    hy_reason_t why;

    if (!hy_cuda_try(&why, action, result))
        hy_fatal(call, "%s", why.text);
}

int hy_cuda_attribute(CUdevice_attribute attribute)
{
    int value = 0;

    return hy_cuda.cuDeviceGetAttribute(&value, attribute, hy_cuda_device) == CUDA_SUCCESS ? value
                                                                                           : 0;
}

bool hy_cuda_query_p2p(int gpu, bool *is_reachable, bool *has_atomics, hy_reason_t *why)
{
    int access = 1, atomics = 1;
    CUdevice other;
    CUresult result = hy_cuda.cuDeviceGet(&other, gpu);

    if (result == CUDA_SUCCESS && other != hy_cuda_device) {
        result = hy_cuda.cuDeviceCanAccessPeer(&access, hy_cuda_device, other);
        if (result == CUDA_SUCCESS && access)
            result = hy_cuda.cuDeviceGetP2PAttribute(
                &atomics, CU_DEVICE_P2P_ATTRIBUTE_NATIVE_ATOMIC_SUPPORTED, hy_cuda_device, other);
    }
    *is_reachable = access;
    *has_atomics = atomics;
    return hy_cuda_try(why, "examine the link between two GPUs", result);
}

static CUresult context_status(void)
{
    unsigned long long id = 0;
    const CUresult result = hy_cuda.cuCtxGetId(hy_cuda_context, &id);

    return result == CUDA_ERROR_INVALID_CONTEXT ||
                   (result == CUDA_SUCCESS && id != hy_cuda_context_id)
               ? CUDA_ERROR_CONTEXT_IS_DESTROYED
               : result;
}

bool hy_cuda_context_lives(void)
{
    return hy_cuda_context && !hy_cuda_is_gone(context_status());
}

void hy_cuda_enter(const char *call)
{
    hy_cuda_check(call, "use the GPU", context_status());
    hy_cuda_check(call, "select the PE's GPU", hy_cuda.cuCtxPushCurrent(hy_cuda_context));
}

void hy_cuda_leave(const char *call)
{
    CUcontext ours;

    hy_cuda_check(call, "restore the thread's GPU", hy_cuda.cuCtxPopCurrent(&ours));
}

bool hy_cuda_create_stream(CUstream *stream, hy_reason_t *why)
{
    const char *action = "create a stream";
    int least, greatest;

    return hy_cuda_try(why, action, hy_cuda.cuCtxGetStreamPriorityRange(&least, &greatest)) &&
           hy_cuda_try(
               why, action,
               hy_cuda.cuStreamCreateWithPriority(stream, CU_STREAM_NON_BLOCKING, greatest));
}

void hy_cuda_swap_capture_mode(const char *call, CUstreamCaptureMode *mode)
{
    hy_cuda_check(call, "set the thread's capture mode",
                  hy_cuda.cuThreadExchangeStreamCaptureMode(mode));
}

static CUresult first_failure(CUresult first, CUresult second)
{
    return first != CUDA_SUCCESS ? first : second;
}

static CUresult pop_if_pushed(hy_cuda_guard_t guard, CUresult result)
{
    CUcontext ours;

    return guard.has_pushed ? first_failure(result, hy_cuda.cuCtxPopCurrent(&ours)) : result;
}

CUresult hy_cuda_guard_enter(CUcontext context, hy_cuda_guard_t *guard)
{
    CUcontext current = NULL;
    CUresult result = context && context == hy_cuda_context ? context_status() : CUDA_SUCCESS;

    if (result == CUDA_SUCCESS)
        result = hy_cuda.cuCtxGetCurrent(&current);
    *guard = (hy_cuda_guard_t){CU_STREAM_CAPTURE_MODE_RELAXED, !current || current != context};
    if (result == CUDA_SUCCESS && guard->has_pushed)
        result = hy_cuda.cuCtxPushCurrent(context);
    if (result != CUDA_SUCCESS)
        return result;
    result = hy_cuda.cuThreadExchangeStreamCaptureMode(&guard->callers_mode);
    return result == CUDA_SUCCESS ? result : pop_if_pushed(*guard, result);
}

CUresult hy_cuda_guard_leave(hy_cuda_guard_t guard, CUresult result)
{
    return pop_if_pushed(guard, first_failure(result, hy_cuda.cuThreadExchangeStreamCaptureMode(
                                                          &guard.callers_mode)));
}
