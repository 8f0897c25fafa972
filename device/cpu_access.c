/* The CPU's calls on GPU memory, as far as they need links or kernels. */
#include "attachment.h"
#include "gpu.h"

#include "core/route.h"
#include "kernels/launch.h"

/* A few copies are about as quick as a kernel, and they need no free multiprocessor. */
#define MOST_BYTES_REDUCED_BY_CPU (16 * HY_KIB)

static void enqueue_atomic(const char *call, CUstream stream, const hy_request_t *request,
                           uint64_t *old)
{
    hy_gpu_check_link(call, request->pe, HALYARD_LINK_ATOMIC);
    hy_kernel_launch(call, HY_KERNEL_ATOMIC, HY_ONE_THREAD, stream,
                     &(hy_word_task_t){.word = (uintptr_t)hy_place_at(request->place, request->pe),
                                       .element = (halyard_element_t)request->bytes,
                                       .op = (int)request->atomic,
                                       .value = request->operand,
                                       .compare = request->compare,
                                       .fetched = old});
}

static void submit(const char *call, const hy_request_t *request)
{
    hy_gpu_check_link(call, request->pe, HALYARD_LINK_MAPPED);
    hy_cuda_transport.submit(call, request);
}

bool hy_cpu_access_start(hy_cuda_answers_t *pinned, hy_reason_t *why)
{
    static const hy_transport_t linked = {submit};

    hy_route_unmapped(SHMEMX_SPACE_DEVICE, &linked);
    return hy_cuda_engine_start(enqueue_atomic, pinned, why);
}

bool hy_gpu_reduce_slice(const char *call, const hy_team_t *team, void *dest, const void *source,
                         size_t bytes, halyard_reduction_t reduction, halyard_element_t element)
{
    const hy_team_task_t task = {
        call, hy_gpu_describe_team(team),
        halyard_collective(HALYARD_REDUCE, dest, source, halyard_contiguous(bytes), 0), reduction,
        element};

    if (bytes <= MOST_BYTES_REDUCED_BY_CPU || element == HALYARD_ELEMENT(long double) ||
        !task.team.is_mapped)
        return false;
    hy_cuda_enter(call);
    hy_kernel_launch(call, HY_KERNEL_SHARE,
                     hy_grid_for(halyard_slice_bytes(bytes, team->size) / HALYARD_PACK_BYTES,
                                 hy_gpu_full_grid()),
                     hy_cuda_engine_stream(), &task);
    hy_cuda_engine_finish(call);
    hy_cuda_leave(call);
    return true;
}
