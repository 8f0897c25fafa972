/* Lets a kernel do a CPU's share of a large reduction in the GPU heap. */
#include "gpu/gpu.h"

#include "cuda/driver_copy.h"
#include "gpu/launch.h"
#include "gpu/state.h"
#include "gpu/team_layout.h"
#include "rma/request.h"

/* Up to this size the CPU's few copies are about as quick as a kernel, and need no free SM. */
#define MOST_BYTES_REDUCED_BY_CPU (16 * HY_KIB)

bool hy_gpu_reduce_block(const char *call, const hy_team_t *team, void *dest, const void *source,
                         size_t bytes, halyard_reduction_t reduction, halyard_element_t element)
{
    const halyard_collective_t collective =
        halyard_collective(HALYARD_REDUCE, dest, source, halyard_contiguous(bytes), 0);
    const hy_collective_task_t task = {.call = call,
                                       .team = hy_gpu_describe_team(team),
                                       .collective = collective,
                                       .reduction = reduction,
                                       .element = element,
                                       .shares = hy_shares_of(&collective, team->size, true)};

    /* A launch could block until the kernel that waits for this reduction has ended. */
    if (team->context != SHMEM_CTX_DEFAULT || bytes <= MOST_BYTES_REDUCED_BY_CPU ||
        element == HALYARD_ELEMENT(long double) || !task.team.is_mapped ||
        team->size > HY_MOST_GPU_MEMBERS)
        return false;
    /* The kernel reads a team's list from the team's block. */
    if (team->pes && team->gpu_index == HALYARD_NO_GPU_INDEX)
        return false;
    hy_local_flush(call);
    hy_cuda_enter(call);
    hy_kernel_launch(
        call, HY_KERNEL_REDUCE_BLOCK,
        (hy_grid_t){
            hy_grid_for(task.shares.bytes / HALYARD_VECTOR_BYTES, hy_gpu_full_grid()).blocks,
            HY_COLLECTIVE_THREADS},
        hy_cuda_stream(), &task);
    hy_cuda_finish(call);
    hy_cuda_leave(call);
    return true;
}
