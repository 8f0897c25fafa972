#include "coll/gpu/stream_fallback.h"

#include "coll/gpu/host_rounds.h"
#include "coll/gpu/stream_sync.h"
#include "gpu/state.h"
#include "gpu/team_staging.h"
#include "memory/region.h"

halyard_fallback_t hy_stream_fallback_for(const hy_collective_task_t *task, uint32_t flags)
{
    return (halyard_fallback_t){.gpu_index = task->team.gpu_index,
                                .channel = HALYARD_STREAM_CHANNEL,
                                .reduction = task->reduction,
                                .element = task->element,
                                .task = task->collective,
                                .counts = task->counts,
                                .piece.flags = flags};
}

void hy_stream_fall_back(CUstream stream, const hy_collective_task_t *task, uint32_t flags)
{
    const halyard_fallback_t what = hy_stream_fallback_for(task, flags);

    hy_stream_post_fallback(task->call, stream, &what, true);
}

/*
 * A kernel's copies are quicker than the proxy's. But where PEs are time-sliced on the GPU, a
 * kernel that waits delays the others, so there it copies only what the proxy cannot.
 */
static bool needs_kernel(const void *array)
{
    hy_sym_offset_t location;

    return array && !(hy_gpu.plan.waits_with_memops && hy_region_find(array, &location));
}

void hy_stream_fall_back_in_rounds(CUstream stream, const hy_collective_task_t *task,
                                   hy_addressable_t addressable)
{
    const char *call = task->call;
    const bool copies_source = addressable.source && needs_kernel(task->collective.source);
    const bool copies_dest = addressable.dest && needs_kernel(task->collective.dest);
    const bool copies_counts =
        needs_kernel(task->counts.counts) || needs_kernel(task->counts.received);
    halyard_fallback_t what = hy_stream_fallback_for(
        task, (copies_source ? HY_GPU_COPIES_SOURCE : 0) | (copies_dest ? HY_GPU_COPIES_DEST : 0) |
                  (copies_counts ? HY_GPU_COPIES_COUNTS : 0));

    what.piece.mailbox = hy_team_staging(call, task->team.gpu_index, HY_STAGING_OF_ROUNDS,
                                         hy_host_rounds_bytes(task->team.size));
    if (what.piece.flags == 0)
        hy_stream_post_fallback(call, stream, &what, true);
    else
        hy_kernel_launch(call, HY_KERNEL_FALLBACK_AND_COPY,
                         (hy_grid_t){1 + HY_MAILBOX_BLOCKS, HY_MAILBOX_THREADS}, stream,
                         &(hy_fallback_task_t){call, what, true});
}
