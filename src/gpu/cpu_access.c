#include "gpu/cpu_access.h"

#include "boot/job.h"
#include "cuda/async_copy.h"
#include "cuda/mapping.h"
#include "cuda/operand.h"
#include "cuda/service.h"
#include "gpu/collective_launch.h"
#include "gpu/gpu.h"
#include "gpu/launch.h"
#include "gpu/state.h"
#include "memory/local.h"
#include "rma/staging.h"
#include "rma/transports.h"
#include "util/settings.h"
#include "util/topology.h"

static void enqueue_atomic(const char *call, CUstream stream, const hy_request_t *request,
                           uint64_t *old)
{
    const hy_word_task_t task = hy_atomic_task(request, old);

    hy_kernel_launch(call, HY_KERNEL_ATOMIC, hy_gpu_spare_block(), stream, &task);
}

static CUresult launch_service_kernel(CUstream stream, const hy_service_task_t *task)
{
    return hy_kernel_try_launch(
        HY_KERNEL_SERVICE,
        (hy_grid_t){HY_SERVICE_QUEUES, hy_block_for(hy_gpu_spare_block().threads / 2).threads},
        stream, task);
}

/* Without MPS, the GPU is time-sliced between the contexts of a process, as between processes. */
static bool service_would_be_time_sliced(bool has_two_contexts)
{
    return hy_gpu.plan.is_time_sliced || (has_two_contexts && !hy_gpu.is_under_mps);
}

static bool has_second_context(void)
{
    return hy_cuda_server_context() != hy_cuda_context;
}

/* This registration belongs to the second context, and ends with it. */
static bool load_second_context(hy_reason_t *why)
{
    return hy_async_copy_start(why) && hy_served_atomics_load(why) &&
           (hy_gpu.are_buffers_pinned ||
            hy_cuda_pin_unrecorded(&hy_gpu.buffers->staging, sizeof hy_gpu.buffers->staging, why));
}

static bool warm_up_second_context(hy_reason_t *why)
{
    return hy_async_copy_start(why) && hy_served_atomics_warm_up(why);
}

void hy_cpu_access_use_second_context(const char *call)
{
    hy_reason_t why;

    if (has_second_context())
        return;
    if (service_would_be_time_sliced(true))
        hy_service_allow(false);
    if (!hy_cuda_server_use_own_context(call, load_second_context, &why))
        hy_fatal(call, "%s", why.text);
}

static bool submit_to_server(const char *call, hy_request_t *request)
{
    hy_cpu_access_use_second_context(call);
    hy_cuda_server.submit(call, request);
    hy_cuda_server.finish(call);
    return true;
}

void hy_gpu_download(const char *call, void *on_host, const void *on_gpu, size_t bytes)
{
    hy_cpu_access_use_second_context(call);
    hy_cuda_server_download(call, on_host, on_gpu, bytes);
}

void hy_gpu_upload(const char *call, void *on_gpu, const void *on_host, size_t bytes)
{
    hy_cpu_access_use_second_context(call);
    hy_cuda_server_upload(call, on_gpu, on_host, bytes);
}

/*
 * A copy of memory from cudaMalloc takes the lock of the context that owns it, even in another
 * context. And where only copies linger, barriers do not wait for staging.
 */
static bool can_enqueue(const char *call, const void *local, bool is_background)
{
    if (is_background)
        hy_cpu_access_use_second_context(call);
    return has_second_context() && (is_background || hy_what_lingers() & HY_REQUESTS_LINGER) &&
           (hy_is_on_gpu(local) || !hy_cuda_owner_of(local).context);
}

static void copy_by_driver(const char *call, void *dest, const void *source, size_t bytes)
{
    hy_cuda_check(call, "copy GPU memory", hy_driver_copy(dest, source, bytes));
}

bool hy_cpu_access_start(hy_cpu_access_t *pinned, hy_reason_t *why)
{
    static const hy_transport_t by_server = {.submit = submit_to_server};

    hy_transports_set_gpu(&hy_cuda_transport, &by_server);
    hy_serve_gpu_with(&hy_cuda_server);
    return hy_gpu_copy_start(enqueue_atomic, launch_service_kernel, &pinned->copy, why) &&
           hy_cuda_server_start(hy_serve_atomic, &pinned->server, why) &&
           hy_served_atomics_start(&pinned->atomic_result, why);
}

bool hy_cpu_access_open(const char *call, hy_reason_t *why)
{
    const bool has_limited_p2p = hy_gpu.lowest_p2p_level < HALYARD_P2P_ATOMIC;

    if ((has_limited_p2p || hy_job.spans_nodes) &&
        !hy_cuda_server_use_own_context(call, warm_up_second_context, why))
        return false;
    if (has_limited_p2p)
        hy_transports_serve_node(call);
    return true;
}

/* The program may have destroyed the context. */
static bool try_enter(void)
{
    return hy_cuda.cuCtxPushCurrent(hy_cuda_server_context()) == CUDA_SUCCESS;
}

/* The node's other GPUs may read this one's memory too. */
static CUflushGPUDirectRDMAWritesScope scope_of_writes(void)
{
    return hy_node.size > 1 && hy_gpu.plan.has_several_gpus
               ? CU_FLUSH_GPU_DIRECT_RDMA_WRITES_TO_ALL_DEVICES
               : CU_FLUSH_GPU_DIRECT_RDMA_WRITES_TO_OWNER;
}

static void flush_writes(const char *call)
{
    hy_cuda_check(call, "flush the NIC's writes to the GPU",
                  hy_cuda.cuFlushGPUDirectRDMAWrites(
                      CU_FLUSH_GPU_DIRECT_RDMA_WRITES_TARGET_CURRENT_CTX, scope_of_writes()));
}

/* CUDA gives an ordering the number of the widest scope that it covers. */
void hy_cpu_access_share_with_network(const char *call)
{
    static hy_gpu_guard_t gpu;
    const bool is_ordered =
        hy_cuda_attribute(CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WRITES_ORDERING) >=
        (int)scope_of_writes();
    const bool can_flush =
        hy_cuda_attribute(CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_FLUSH_WRITES_OPTIONS) &
        CU_FLUSH_GPU_DIRECT_RDMA_WRITES_OPTION_HOST;

    gpu = (hy_gpu_guard_t){.enter = try_enter,
                           .leave = hy_cuda_leave,
                           .flush_writes = can_flush && !is_ordered ? flush_writes : NULL,
                           .are_writes_ordered = is_ordered,
                           .sample = hy_gpu.state.device_state};
    hy_gpu.network = hy_transports_share_gpu(call, &gpu);
    if (hy_settings.debug)
        hy_warn(call, "GPU memory crosses the network through %s, because %s",
                hy_gpu.network.is_direct ? "UCX" : "pinned memory", hy_gpu.network.why);
}

void hy_cpu_access_enable_copies(const char *call)
{
    static const hy_staging_backend_t backend = {can_enqueue, hy_async_copy_enqueue,
                                                 hy_async_copy_poll, copy_by_driver,
                                                 hy_cuda_server_upload_strided};

    hy_gpu_copy_open(call, &hy_job.processors[hy_host.rank],
                     hy_share_of_processors(hy_host.rank, hy_host.size, hy_job.processors),
                     !service_would_be_time_sliced(has_second_context()));
    hy_cuda_server.buffers = hy_gpu.buffers->server[0];
    hy_staging_start(call, &backend, &hy_gpu.buffers->staging);
    hy_local_set_gpu_test(hy_cuda_is_gpu_memory);
}

void hy_cpu_access_stop(const char *call, bool context_lives)
{
    hy_local_set_gpu_test(NULL);
    hy_staging_stop(call);
    (void)hy_transports_share_gpu(call, NULL);
    hy_transports_set_gpu(NULL, NULL);
    hy_serve_gpu_with(NULL);
    hy_served_atomics_stop(call, context_lives);
    hy_async_copy_stop(call, context_lives);
    hy_cuda_server_stop(call, context_lives);
    hy_gpu_copy_stop(call, context_lives);
}
