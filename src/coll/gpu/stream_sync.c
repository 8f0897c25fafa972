#include "coll/gpu/stream_sync.h"

#include "coll/gpu/stream_collectives.h"
#include "gpu/cuda_context.h"
#include "gpu/launch.h"
#include "gpu/state.h"
#include "gpu/team_layout.h"
#include "gpu/wait_markers.h"
#include "util/settings.h"

halyard_team_t hy_stream_collective_begin(const char *call, const hy_team_t *team)
{
    /* Only a call that all PEs make can follow the program to another GPU. */
    if (team == &hy_world)
        hy_gpu_confirm(call);
    hy_gpu_enter(call);
    hy_gpu_check_team(call, team);
    return hy_gpu_describe_team(team);
}

uint64_t hy_stream_channel_of(const hy_team_t *team)
{
    return hy_gpu_block_of(team) + offsetof(halyard_team_block_t, channels[HALYARD_STREAM_CHANNEL]);
}

static uint64_t psync_word(const hy_team_t *team, unsigned psync, int member)
{
    return halyard_psync_word(&hy_gpu.state, team->gpu_index, psync, member);
}

/*
 * A CUDA graph freezes the values of memory operations, so this barrier uses flags, not counts. A
 * member raises its flag on each other member, once that member has lowered the flag of the
 * previous barrier. It then waits for the others' flags in its own pSync, and lowers them.
 */
void hy_barrier_by_memops(hy_batch_t *batch, const hy_team_t *team, hy_memop_flag_t value)
{
    const CUstreamWaitValue_flags until =
        value == HY_BARRIER_FLAG ? CU_STREAM_WAIT_VALUE_EQ : CU_STREAM_WAIT_VALUE_GEQ;
    const size_t size = sizeof(uint32_t);

    for (int step = 1; step < team->size; step++) {
        const uint64_t flag = hy_gpu_in_block_of(team, (team->me + step) % team->size,
                                                 psync_word(team, HALYARD_PSYNC_FLAGS, team->me));

        hy_batch_wait(batch, flag, CU_STREAM_WAIT_VALUE_EQ, 0, size);
        hy_batch_write(batch, flag, value, size);
    }
    for (int step = 1; step < team->size; step++) {
        const uint64_t flag = psync_word(team, HALYARD_PSYNC_FLAGS, (team->me + step) % team->size);

        hy_batch_wait(batch, flag, until, HY_BARRIER_FLAG, size);
        hy_batch_write(batch, flag, 0, size);
    }
    hy_wait_markers_note_barrier(batch->call, team);
}

/*
 * For two members, writing a count and waiting for the other's is quicker than a launch. Once a
 * CUDA graph has captured a barrier, the CPU no longer knows the count, so from then on a kernel
 * does the same.
 */
static void pair_barrier(const char *call, CUstream stream, const hy_team_t *team)
{
    hy_pair_barrier_t *pair = &hy_gpu.pair_barriers[team->gpu_index];
    const uint64_t own = psync_word(team, HALYARD_PSYNC_FLAGS, team->me);
    const hy_pair_task_t task = {.call = call,
                                 .to_other = hy_gpu_in_block_of(team, 1 - team->me, own),
                                 .from_other = psync_word(team, HALYARD_PSYNC_FLAGS, 1 - team->me),
                                 .by_kernels = (uint64_t *)own,
                                 .by_memops = pair->by_memops};
    hy_batch_t batch;

    pair->needs_kernels |=
        hy_settings.stream_wait == HY_STREAM_WAIT_KERNEL || hy_is_capturing(call, stream);
    if (pair->needs_kernels) {
        hy_kernel_launch(call, HY_KERNEL_PAIR_BARRIER, HY_ONE_THREAD, stream, &task);
        return;
    }
    pair->by_memops++;
    hy_batch_begin(&batch, call, stream);
    hy_batch_write(&batch, task.to_other, pair->by_memops, sizeof(uint64_t));
    hy_batch_wait(&batch, task.from_other, CU_STREAM_WAIT_VALUE_GEQ, pair->by_memops,
                  sizeof(uint64_t));
    hy_batch_end(&batch);
    hy_wait_markers_note_barrier(call, team);
}

/*
 * Where PEs are time-sliced on the GPU, a kernel that waited would keep the other PEs' kernels from
 * starting, so memory operations wait.
 */
void hy_stream_await_fallback(const char *call, CUstream stream, const halyard_fallback_t *what)
{
    const uint64_t done = (uintptr_t)&hy_gpu.state.queue->done[what->gpu_index][what->channel];
    hy_batch_t batch;

    if (!hy_gpu.plan.waits_with_memops) {
        hy_kernel_launch(call, HY_KERNEL_AWAIT_FALLBACK, HY_ONE_THREAD, stream,
                         &(hy_fallback_task_t){call, *what, true});
        return;
    }
    hy_batch_begin(&batch, call, stream);
    hy_batch_wait(&batch, done, CU_STREAM_WAIT_VALUE_EQ, 1, sizeof(uint32_t));
    hy_batch_write(&batch, done, 0, sizeof(uint32_t));
    hy_batch_end(&batch);
}

void hy_stream_post_fallback(const char *call, CUstream stream, const halyard_fallback_t *what,
                             bool waits)
{
    const hy_fallback_task_t task = {call, *what, waits && !hy_gpu.plan.waits_with_memops};

    hy_kernel_launch(call, HY_KERNEL_HOST_FALLBACK, HY_ONE_THREAD, stream, &task);
    if (waits && !task.waits)
        hy_stream_await_fallback(call, stream, what);
}

void hy_stream_barrier(const char *call, hy_stream_t stream, shmem_team_t handle)
{
    const hy_team_t *team = hy_team_of(call, handle);
    const hy_team_task_t task = {call, hy_stream_collective_begin(call, team)};
    hy_batch_t batch;

    if (task.team.is_mapped && hy_gpu.state.has_unmapped_peers)
        hy_stream_quiet(call, stream);
    if (!task.team.is_mapped) {
        hy_stream_post_fallback(call, stream,
                                &(halyard_fallback_t){.gpu_index = team->gpu_index,
                                                      .channel = HALYARD_STREAM_CHANNEL,
                                                      .task.pattern = HALYARD_BARRIER},
                                true);
    } else if (hy_gpu.plan.waits_with_memops) {
        hy_batch_begin(&batch, call, stream);
        hy_batch_write(&batch,
                       hy_stream_channel_of(team) + offsetof(halyard_channel_t, operands.signature),
                       HALYARD_BARRIER, sizeof(uint64_t));
        hy_barrier_by_memops(&batch, team, HY_BARRIER_FLAG);
        hy_batch_end(&batch);
    } else if (team->size == 2) {
        pair_barrier(call, stream, team);
    } else {
        hy_kernel_launch(call, HY_KERNEL_BARRIER, hy_block_for((size_t)team->size), stream, &task);
    }
    hy_cuda_leave(call);
}
