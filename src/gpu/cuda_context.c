#include "gpu/cuda_context.h"

#include "boot/job.h"
#include "boot/placement.h"
#include "cuda/driver.h"
#include "gpu/state.h"
#include "util/topology.h"

#include <stdlib.h>
#include <unistd.h>

/* CU_CTX_SYNC_MEMOPS, which the headers of CUDA 12.0 lack. */
enum { SYNC_MEMOPS = 0x80 };

atomic_bool hy_gpu_is_provisional;

static bool has_set_flag;
static CUdevice retained = CU_DEVICE_INVALID; /* The GPU whose primary context the library holds. */
static pid_t owner; /* The process that registered the exit handler, which a fork inherits. */

static bool find_nearest(int ngpus, CUdevice *nearest, hy_reason_t *why)
{
    const char *action = "list the GPUs";
    cpu_set_t near_gpu[HY_MOST_DEVICES];
    char bus_id[32];
    int mode = CU_COMPUTEMODE_DEFAULT;

    ngpus = ngpus < HY_MOST_DEVICES ? ngpus : HY_MOST_DEVICES;
    for (int gpu = 0; gpu < ngpus; gpu++) {
        if (!hy_cuda_try(why, action, hy_cuda.cuDeviceGet(nearest, gpu)) ||
            !hy_cuda_try(why, action, hy_cuda.cuDeviceGetPCIBusId(bus_id, sizeof bus_id, *nearest)))
            return false;
        hy_processors_near(bus_id, &near_gpu[gpu]);
    }
    if (!hy_cuda_try(
            why, action,
            hy_cuda.cuDeviceGetAttribute(&mode, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, *nearest)))
        return false;
    hy_gpu.may_move = ngpus > 1;

    /* A GPU that takes one process must stay free for the PE whose program picks it by its rank. */
    const int gpu =
        mode == CU_COMPUTEMODE_EXCLUSIVE_PROCESS
            ? hy_host.rank % ngpus
            : hy_choose_device(hy_host.rank, hy_host.size, hy_job.processors, ngpus, near_gpu);
    return hy_cuda_try(why, action, hy_cuda.cuDeviceGet(nearest, gpu));
}

/* It is held even after a finalize, because the program may go on using that GPU. */
static bool retain_primary(CUcontext *context, const char *action, hy_reason_t *why)
{
    if (!hy_cuda_try(why, action, hy_cuda.cuDevicePrimaryCtxRetain(context, hy_cuda_device)))
        return false;
    retained = hy_cuda_device;
    return hy_cuda_try(why, action, hy_cuda.cuCtxSetCurrent(*context));
}

/* The context goes unless the program's CUDA runtime has used it too. */
static bool release_if_moved(hy_reason_t *why)
{
    const CUdevice old = retained;

    if (old == CU_DEVICE_INVALID || old == hy_cuda_device)
        return true;
    retained = CU_DEVICE_INVALID;

    const CUresult result = hy_cuda.cuDevicePrimaryCtxRelease(old);
    return hy_cuda_is_gone(result) || hy_cuda_try(why, "leave the earlier GPU", result);
}

/* A reset leaves the thread with its destroyed context, which still names the GPU. */
static bool find_context(int ngpus, CUcontext *context, hy_reason_t *why)
{
    const char *action = "start using the GPU (under MPS, try a lower CUDA_DEVICE_MAX_CONNECTIONS)";

    if (!hy_cuda_try(why, action, hy_cuda.cuCtxGetCurrent(context)))
        return false;
    atomic_store_explicit(&hy_gpu_is_provisional, !*context, memory_order_relaxed);
    if (!(*context ? hy_cuda_try(why, action, hy_cuda.cuCtxGetDevice(&hy_cuda_device))
                   : find_nearest(ngpus, &hy_cuda_device, why)))
        return false;
    if (!release_if_moved(why) ||
        ((!*context || hy_cuda_is_gone(hy_cuda.cuCtxGetId(*context, &hy_cuda_context_id))) &&
         !retain_primary(context, action, why)))
        return false;
    return hy_cuda_try(why, action, hy_cuda.cuCtxGetId(*context, &hy_cuda_context_id));
}

bool hy_gpu_choose(int ngpus, hy_reason_t *why)
{
    CUcontext context = NULL;

    if (!find_context(ngpus, &context, why))
        return false;
    if (!hy_cuda_attribute(CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED) ||
        !hy_cuda_attribute(CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM))
        return hy_fail(why,
                       "GPU %d cannot share memory with other processes and the host; use another, "
                       "or SHMEMX_SPACE_HOST",
                       hy_cuda_device);
    hy_cuda_context = context;
    return true;
}

/* As CUDA's runtime does, this keeps the primary context until the process ends. */
bool hy_gpu_select(int device, hy_reason_t *why)
{
    const char *action = "select the GPU";
    CUcontext context;
    CUdevice handle;
    int ngpus;

    if (!hy_cuda_start(&ngpus, why))
        return false;
    if (device < 0 || device >= ngpus)
        return hy_fail(why, "there is no GPU %d; pass a number from 0 to %d", device, ngpus - 1);
    return hy_cuda_try(why, action, hy_cuda.cuDeviceGet(&handle, device)) &&
           hy_cuda_try(why, action, hy_cuda.cuDevicePrimaryCtxRetain(&context, handle)) &&
           hy_cuda_try(why, action, hy_cuda.cuCtxSetCurrent(context));
}

void hy_gpu_enter(const char *call)
{
    hy_job_require(call);
    if (!hy_cuda_context)
        hy_fatal(call, HY_NOT_ATTACHED);
    if (HY_UNLIKELY(hy_gpu.may_move) && hy_gpu_has_moved(call))
        hy_fatal(call, "the program has selected another GPU since shmem_init; call cudaSetDevice "
                       "before that, or allocate GPU memory before this call");
    hy_cuda_enter(call);
}

bool hy_gpu_has_moved(const char *call)
{
    CUcontext current;

    hy_cuda_check(call, "find the thread's GPU", hy_cuda.cuCtxGetCurrent(&current));
    return current && current != hy_cuda_context;
}

static unsigned current_flags(const char *call)
{
    unsigned flags = 0;

    hy_cuda_check(call, "read the context's flags", hy_cuda.cuCtxGetFlags(&flags));
    return flags;
}

void hy_gpu_set_sync_memops(const char *call)
{
    hy_cuda_enter(call);

    const unsigned flags = current_flags(call);
    if (!(flags & SYNC_MEMOPS)) {
        hy_cuda_check(call, "make cudaMemset and cudaMemcpy synchronous",
                      hy_cuda.cuCtxSetFlags(flags | SYNC_MEMOPS));
        has_set_flag = true;
    }
    hy_cuda_leave(call);
}

void hy_gpu_restore_sync_memops(const char *call, bool context_lives)
{
    if (has_set_flag && context_lives)
        hy_cuda_check(call, "restore the context's flags",
                      hy_cuda.cuCtxSetFlags(current_flags(call) & ~(unsigned)SYNC_MEMOPS));
    has_set_flag = false;
}

bool hy_gpu_has_failed_since_reset(void)
{
    CUcontext ours;

    if (!hy_cuda_context || hy_cuda_context_lives() ||
        hy_cuda.cuCtxPushCurrent(hy_cuda_context) != CUDA_SUCCESS)
        return false;

    const CUresult result = hy_cuda.cuStreamQuery(CU_STREAM_LEGACY);
    return hy_cuda.cuCtxPopCurrent(&ours) == CUDA_SUCCESS && result == CUDA_ERROR_LAUNCH_FAILED;
}

static void explain_failure(void)
{
    if (getpid() == owner && hy_gpu_has_failed_since_reset())
        hy_warn("exit", HY_FAILED_SINCE_RESET);
}

void hy_gpu_explain_reset_at_exit(const char *call)
{
    if (owner == 0)
        hy_check_system(call, "register an exit handler", -abs(atexit(explain_failure)));
    owner = getpid();
}
