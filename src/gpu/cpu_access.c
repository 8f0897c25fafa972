#include "gpu/cpu_access.h"

#include "boot/job.h"
#include "cuda/copy.h"
#include "cuda/driver_copy.h"
#include "cuda/operand.h"
#include "cuda/service.h"
#include "cuda/staging.h"
#include "gpu/collective_launch.h"
#include "gpu/gpu.h"
#include "gpu/launch.h"
#include "gpu/served_atomics.h"
#include "gpu/state.h"
#include "gpu/team_layout.h"
#include "rma/route.h"
#include "rma/strided.h"
#include "shm/rpc.h"
#include "ucx/net.h"
#include "util/settings.h"
#include "util/topology.h"

#include <stdlib.h>

/* Up to this size the CPU's few copies are about as quick as a kernel, and need no free SM. */
#define MOST_BYTES_REDUCED_BY_CPU (16 * HY_KIB)

/*
 * From this size on, UCX gets GPU memory directly if it supports that. Smaller transfers are
 * quicker through the host.
 */
#define LEAST_DIRECT_BYTES (64 * HY_KIB)
#define STAGED_AT_ONCE HY_MIB

/* Moving a gap of up to this size takes less time than a copy of its own for the next block. */
#define LARGEST_DENSE_STEP (4 * HY_KIB)

static HY_THREAD_LOCAL hy_gpu_exec_context_t own_exec_context;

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

/*
 * Only the program's threads use the copy pipeline. A thread that kernels wait for has nothing
 * outstanding there, and must not wait for it.
 */
static void flush_copies(const char *call)
{
    if (own_exec_context == HY_EXEC_PROGRAM)
        hy_gpu_copy_flush(call);
}

/* Without MPS, the GPU is time-sliced between the contexts of a process, as between processes. */
static bool service_would_be_time_sliced(bool has_second_context)
{
    return hy_gpu.plan.is_time_sliced || (has_second_context && !hy_gpu.is_under_mps);
}

/*
 * Submits a request to a transport whose local operand must be host memory. An operand in GPU
 * memory is staged through a bounce buffer.
 */
static void submit_from_host(const char *call, const hy_request_t *request,
                             void (*submit)(const char *, const hy_request_t *))
{
    if (!request->local || !hy_cuda_is_gpu_memory(request->local)) {
        submit(call, request);
        return;
    }

    flush_copies(call);

    hy_request_t piece = *request;
    piece.local = hy_allocate(call, 1, hy_min(request->bytes, STAGED_AT_ONCE));
    piece.is_nonblocking = false;
    for (size_t done = 0; done < request->bytes; done += piece.bytes) {
        char *own = (char *)request->local + done;

        piece.location.offset = request->location.offset + done;
        piece.bytes = hy_min(request->bytes - done, STAGED_AT_ONCE);
        piece.has_signal = request->has_signal && done + piece.bytes == request->bytes;
        if (piece.has_signal && done > 0 && hy_node_rank(request->pe) < 0)
            hy_net_fence(call, request->completion);
        if (request->operation == HY_PUT)
            hy_staging_download(call, piece.local, own, piece.bytes);
        submit(call, &piece);
        if (request->operation != HY_PUT)
            hy_staging_upload(call, own, piece.local, piece.bytes);
    }
    free(piece.local);
}

static void submit_inter_node(const char *call, const hy_request_t *request)
{
    if (hy_gpu.state.direct_bytes == 0 || request->bytes < hy_gpu.state.direct_bytes ||
        !hy_cuda_is_gpu_memory(request->local) || !hy_net_try_from_gpu(call, request))
        submit_from_host(call, request, hy_net_submit);
}

static halyard_p2p_level_t p2p_level_needed(const hy_request_t *request)
{
    const bool has_atomic = request->operation == HY_ATOMIC || request->has_signal;
    const bool only_stores =
        request->atomic == HALYARD_ATOMIC_SET && (request->has_signal || !request->local);

    return has_atomic && !only_stores ? HALYARD_P2P_ATOMIC : HALYARD_P2P_MAPPED;
}

/*
 * Makes staged copies use a second context, if they do not yet. On one node with full P2P access,
 * only graphs and collectives between host and GPU memory need this.
 */
static void use_second_context(const char *call)
{
    hy_reason_t why;

    if (service_would_be_time_sliced(true))
        hy_service_allow(false);
    if (!hy_staging_use_own_context(call, hy_served_atomics_load, &why))
        hy_fatal(call, "%s", why.text);
}

static void submit_staged(const char *call, const hy_request_t *request)
{
    use_second_context(call);
    hy_staging_server.submit(call, request);
    hy_staging_server.finish(call);
}

static bool has_p2p_access(const hy_request_t *request)
{
    const int rank = hy_node_rank(request->pe);

    return rank >= 0 && hy_job.p2p_levels[rank] >= p2p_level_needed(request);
}

static void submit_intra_node(const char *call, const hy_request_t *request)
{
    if (!has_p2p_access(request)) {
        flush_copies(call);
        submit_from_host(call, request, hy_rpc_transport.submit);
    } else if (own_exec_context == HY_EXEC_PROGRAM) {
        hy_gpu_copy_submit(call, request);
    } else if (own_exec_context == HY_EXEC_BACKGROUND && request->operation != HY_ATOMIC &&
               hy_memory_kind(request->local, request->bytes) == HY_ON_GPU) {
        submit_staged(call, request);
    } else {
        submit_from_host(call, request, submit_staged);
    }
}

hy_gpu_exec_context_t hy_gpu_set_exec_context(hy_gpu_exec_context_t exec_context)
{
    const hy_gpu_exec_context_t before = own_exec_context;

    own_exec_context = exec_context;
    return before;
}

void hy_gpu_route_from_gpu(const char *call, const hy_request_t *request)
{
    use_second_context(call);
    if (hy_sym_offset_is_on_gpu(request->location))
        hy_route(call, request);
    else
        submit_from_host(call, request, hy_route);
}

void hy_gpu_download(const char *call, void *on_host, const void *on_gpu, size_t bytes)
{
    use_second_context(call);
    hy_staging_download(call, on_host, on_gpu, bytes);
}

void hy_gpu_upload(const char *call, void *on_gpu, const void *on_host, size_t bytes)
{
    use_second_context(call);
    hy_staging_upload(call, on_gpu, on_host, bytes);
}

/* Does a strided get as a few large gets that read the gaps too. */
static void get_densely(const char *call, const hy_request_t *first, halyard_strides_t strides)
{
    const size_t all = strides.count, most = STAGED_AT_ONCE / strides.source_step;
    const bool dest_is_on_gpu = hy_cuda_is_gpu_memory(first->local);
    hy_request_t piece = *first;

    piece.local = hy_allocate(call, hy_min(all, most), strides.source_step);
    for (size_t done = 0; done < all; done += most) {
        char *dest = (char *)first->local + done * strides.dest_step;

        strides.count = hy_min(all - done, most);
        piece.location.offset = first->location.offset + done * strides.source_step;
        piece.bytes = halyard_span(&strides, strides.source_step);
        hy_route(call, &piece);
        if (dest_is_on_gpu)
            hy_staging_upload_strided(call, dest, piece.local, &strides);
        else
            hy_copy_strided(dest, piece.local, &strides);
    }
    free(piece.local);
}

static bool try_strided(const char *call, const hy_request_t *first,
                        const halyard_strides_t *strides)
{
    flush_copies(call);
    if (strides->block > LARGEST_DENSE_STEP || strides->dest_step > HY_GIB)
        return false;
    if (first->operation == HY_GET && strides->source_step <= LARGEST_DENSE_STEP)
        get_densely(call, first, *strides);
    else if (first->operation == HY_PUT && has_p2p_access(first) &&
             !hy_cuda_is_gpu_memory(first->local))
        hy_staging_upload_strided(call, hy_peer_address(first->location, first->pe), first->local,
                                  strides);
    else
        return false;
    return true;
}

bool hy_cpu_access_start(hy_cpu_access_t *pinned, hy_reason_t *why)
{
    static const hy_transport_t intra_node = {submit_intra_node, try_strided},
                                inter_node = {submit_inter_node, try_strided};

    hy_route_unmapped(SHMEMX_SPACE_DEVICE, &intra_node);
    hy_route_unmapped(HY_REGION_TEAMS + SHMEMX_SPACE_DEVICE, &intra_node);
    hy_route_inter_node_gpus(&inter_node);
    hy_serve_gpu_with(&hy_staging_server);
    return hy_gpu_copy_start(enqueue_atomic, launch_service_kernel, &pinned->copy, why) &&
           hy_staging_start(hy_serve_atomic, &pinned->staging, why) &&
           hy_served_atomics_start(&pinned->atomic_result, why);
}

/* The program may have destroyed the context. */
static bool try_enter(void)
{
    return hy_cuda.cuCtxPushCurrent(hy_staging_context()) == CUDA_SUCCESS;
}

bool hy_cpu_access_open(const char *call, hy_reason_t *why)
{
    const bool has_limited_p2p = hy_gpu.lowest_p2p_level < HALYARD_P2P_ATOMIC;

    if ((has_limited_p2p || hy_job.spans_nodes) &&
        !hy_staging_use_own_context(call, hy_served_atomics_warm_up, why))
        return false;
    if (has_limited_p2p)
        hy_rpc_start(call);
    return true;
}

void hy_cpu_access_enable_copies(const char *call)
{
    hy_gpu_copy_open(call, &hy_job.processors[hy_host.rank],
                     hy_share_of_processors(hy_host.rank, hy_host.size, hy_job.processors),
                     !service_would_be_time_sliced(hy_staging_context() != hy_cuda_context));
    hy_local_flush_set_handler(flush_copies);
}

void hy_cpu_access_drained(void)
{
    hy_local_flush_set_handler(NULL);
}

void hy_cpu_access_enable_ucx(const char *call)
{
    static hy_net_gpu_t gpu = {try_enter, hy_cuda_leave, NULL};

    gpu.sample = hy_gpu.state.device_state;
    if (hy_net_enable_gpu(call, &gpu))
        hy_gpu.state.direct_bytes = LEAST_DIRECT_BYTES;
    if (hy_settings.debug)
        hy_warn(call, "GPU memory crosses the network %s",
                hy_gpu.state.direct_bytes ? "through UCX" : "through pinned memory");
}

void hy_cpu_access_stop(const char *call, bool context_lives)
{
    if (hy_job.spans_nodes)
        hy_net_enable_gpu(call, NULL);
    hy_serve_gpu_with(NULL);
    hy_served_atomics_stop(call, context_lives);
    hy_staging_stop(call, context_lives);
    hy_gpu_copy_stop(call, context_lives);
}

void hy_cpu_access_for_kernels(const char *call)
{
    own_exec_context = HY_EXEC_PROXY;
    hy_cuda_swap_capture_mode(call, &(CUstreamCaptureMode){CU_STREAM_CAPTURE_MODE_RELAXED});
}

bool hy_gpu_reduce_block(const char *call, const hy_team_t *team, void *dest, const void *source,
                         size_t bytes, halyard_reduction_t reduction, halyard_element_t element)
{
    const hy_team_task_t task = {
        call, hy_gpu_describe_team(team),
        halyard_collective(HALYARD_REDUCE, dest, source, halyard_contiguous(bytes), 0), reduction,
        element};

    /* A launch could block until the kernel that waits for this reduction has ended. */
    if (own_exec_context != HY_EXEC_PROGRAM || bytes <= MOST_BYTES_REDUCED_BY_CPU ||
        element == HALYARD_ELEMENT(long double) || !task.team.is_mapped)
        return false;
    /* The kernel reads a team's list from the team's block. */
    if (team->pes && team->gpu_index == HALYARD_NO_GPU_INDEX)
        return false;
    flush_copies(call);
    hy_cuda_enter(call);
    hy_kernel_launch(
        call, hy_gpu_chunk_kernel(team),
        hy_grid_for(halyard_reduce_block_bytes(bytes, team->size) / HALYARD_VECTOR_BYTES,
                    hy_gpu_full_grid()),
        hy_cuda_stream(), &task);
    hy_cuda_finish(call);
    hy_cuda_leave(call);
    return true;
}
