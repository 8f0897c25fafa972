#include "coll/gpu/stream_mapped.h"

#include "coll/gpu/choice.h"
#include "coll/gpu/stream_sync.h"
#include "gpu/state.h"
#include "gpu/team_layout.h"
#include "memory/region.h"

#include <string.h>

/* Each other member needs a slot in the LL buffers. */
bool hy_stream_can_run_mapped(const halyard_team_t *team)
{
    return team->is_mapped && team->size <= HY_MOST_GPU_MEMBERS &&
           (uint32_t)team->size <= team->ll_packets + 1;
}

/* Only a graph's own team maps its blocks, so they count as ordinary memory. */
static uint64_t location_of(const void *array)
{
    hy_sym_offset_t location;

    if (!hy_region_find(array, &location) ||
        (location.region >= HY_REGION_TEAMS && location.region < HY_REGION_REGISTERED))
        return 0;

    const bool is_pinned = hy_regions[location.region].type == HALYARD_MEMORY_PINNED;
    const halyard_heap_t *heap = is_pinned ? &hy_gpu.state.pinned : &hy_gpu.state.gpu;
    return ((uintptr_t)array - heap->base) << HY_HEAP_BITS |
           (is_pinned ? HY_IN_PINNED_HEAP : HY_IN_GPU_HEAP);
}

static uint64_t channel_of(const hy_team_t *team)
{
    return hy_gpu_block_of(team) + offsetof(halyard_team_block_t, channels[HALYARD_STREAM_CHANNEL]);
}

/* Without a pool on every member, one thread block uses the channel's own two buffers. */
static hy_ll_pool_t pool_of(const hy_team_t *team, uint32_t packets)
{
    const uint64_t block = hy_gpu_block_of(team);

    if (hy_gpu_highest_index(team) < HALYARD_POOLED_TEAM_BLOCKS)
        return hy_ll_pool_divide(
            block + halyard_ll_offset(&hy_gpu.state, 2 * HALYARD_CHANNELS, HALYARD_LL_PACKETS),
            HALYARD_LL_POOL_BYTES, hy_gpu_waiting_multiprocessors(), team->size);
    return (hy_ll_pool_t){channel_of(team) + offsetof(halyard_channel_t, epoch),
                          block +
                              halyard_ll_offset(&hy_gpu.state, 2 * HALYARD_STREAM_CHANNEL, packets),
                          1, packets * (uint32_t)sizeof(halyard_ll_packet_t),
                          packets / (uint32_t)hy_max((size_t)team->size - 1, 1)};
}

static void launch(CUstream stream, hy_collective_task_t *task, unsigned parts)
{
    const unsigned blocks = parts & HY_WORKS ? (unsigned)task->operands.blocks : 1;

    task->parts = parts;
    hy_kernel_launch(task->call, HY_KERNEL_COLLECTIVE, (hy_grid_t){blocks, HY_COLLECTIVE_THREADS},
                     stream, task);
}

static void publish_by_memops(hy_batch_t *batch, const hy_team_t *team,
                              const halyard_operands_t *operands)
{
    uint64_t words[sizeof *operands / sizeof(uint64_t)];

    memcpy(words, operands, sizeof words);
    for (size_t i = 0; i < HY_COUNT(words); i++)
        hy_batch_write(batch,
                       channel_of(team) + offsetof(halyard_channel_t, operands) + i * sizeof *words,
                       words[i], sizeof *words);
}

/* Each kernel costs a time slice here, so only counts that lie on the GPU get one of their own. */
static void enqueue_between_memops(CUstream stream, const hy_team_t *team,
                                   hy_collective_task_t *task)
{
    hy_batch_t batch;

    hy_batch_begin(&batch, task->call, stream);
    if (task->collective.pattern == HALYARD_ALLTOALLV)
        launch(stream, task, HY_PUBLISHES);
    else
        publish_by_memops(&batch, team, &task->operands);
    hy_barrier_by_memops(&batch, team, HY_COLLECTIVE_FLAG);
    hy_batch_end(&batch);
    launch(stream, task, HY_WORKS);
    hy_barrier_by_memops(&batch, team, HY_BARRIER_FLAG);
    hy_batch_end(&batch);
}

void hy_stream_run_mapped(CUstream stream, const hy_team_t *team, hy_collective_task_t *task)
{
    const halyard_collective_t *collective = &task->collective;
    const bool kernels_wait = !hy_gpu.plan.waits_with_memops;

    task->operands = (halyard_operands_t){
        .signature = halyard_signature(collective, task->reduction, task->element),
        .source = location_of(collective->source),
        .dest = location_of(collective->dest),
        .most_bytes = halyard_sends(collective, team->me) ? halyard_chunk_bytes(collective) : 0};
    task->hash = halyard_signature_hash(task->operands.signature);
    task->pool = pool_of(team, task->team.ll_packets);
    hy_collective_choose(task, hy_gpu_waiting_multiprocessors(), kernels_wait);
    if (kernels_wait)
        launch(stream, task, HY_PUBLISHES | HY_WAITS | HY_WORKS);
    else
        enqueue_between_memops(stream, team, task);
}
