#include "coll/gpu/stream_mapped.h"

#include "coll/gpu/choice.h"
#include "coll/gpu/stream_sync.h"
#include "gpu/state.h"
#include "gpu/team_layout.h"
#include "memory/region.h"

#include <string.h>

bool hy_stream_can_run_mapped(const halyard_team_t *team)
{
    return team->is_mapped && team->size <= HY_MOST_GPU_MEMBERS;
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

/* Without a pool on every member, the channel's own two buffers serve. */
static hy_ll_buffers_t ll_buffers_of(const hy_team_t *team, uint32_t packets)
{
    const bool has_pool = hy_gpu_highest_index(team) < HALYARD_POOLED_TEAM_BLOCKS;
    const uint32_t index = 2 * (has_pool ? HALYARD_CHANNELS : HALYARD_STREAM_CHANNEL);

    return (hy_ll_buffers_t){
        hy_gpu_block_of(team) + halyard_ll_offset(&hy_gpu.state, index, packets),
        has_pool ? HALYARD_LL_POOL_BYTES / 2 : packets * (uint32_t)sizeof(halyard_ll_packet_t)};
}

static hy_kernel_t ll_kernel_for(const hy_collective_task_t *task)
{
    if (!halyard_combines(&task->collective))
        return HY_KERNEL_LL_EXCHANGE;
#define IF_SUM_OF(context, ID, name, ELEMENT)                                                \
    if (task->reduction == HALYARD_SUM && task->element == (ELEMENT) && !task->keeps_floats) \
        return HY_KERNEL_LL_SUM_##ID;
    HY_COMMON_SUMS(IF_SUM_OF, )
    return HY_KERNEL_LL_REDUCE;
}

static void launch_ll(CUstream stream, const hy_collective_task_t *task, hy_algorithm_t algorithm,
                      size_t most_blocks)
{
    hy_ll_task_t plan;
    const unsigned blocks = hy_ll_plan(task, algorithm, most_blocks, &plan);

    hy_collective_kernel_launch(task->call, ll_kernel_for(task),
                                (hy_grid_t){blocks, hy_ll_rows(&task->team) << plan.row_shift},
                                true, stream, &plan);
}

static void launch(CUstream stream, hy_collective_task_t *task, unsigned parts)
{
    const bool is_packed = halyard_is_packed(&task->collective);
    const unsigned blocks = parts & HY_WORKS ? (unsigned)task->operands.blocks : 1;

    task->parts = parts;
    hy_collective_kernel_launch(
        task->call, is_packed ? HY_KERNEL_PACKED_COLLECTIVE : HY_KERNEL_COLLECTIVE,
        (hy_grid_t){blocks, HY_COLLECTIVE_THREADS}, hy_direct_starts_early(task), stream, task);
}

static void publish_by_memops(hy_batch_t *batch, const hy_team_t *team,
                              const halyard_operands_t *operands)
{
    const uint64_t published = hy_stream_channel_of(team) + offsetof(halyard_channel_t, operands);
    uint64_t words[sizeof *operands / sizeof(uint64_t)];

    memcpy(words, operands, sizeof words);
    for (size_t i = 0; i < HY_COUNT(words); i++)
        hy_batch_write(batch, published + i * sizeof *words, words[i], sizeof *words);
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

static void run(CUstream stream, const hy_team_t *team, hy_collective_task_t *task,
                uint64_t signature)
{
    const halyard_collective_t *collective = &task->collective;
    const size_t chunk = halyard_chunk_bytes(collective);
    const size_t most_blocks = hy_min(hy_gpu_waiting_multiprocessors(), HY_MOST_COLLECTIVE_BLOCKS);
    const bool kernels_wait = !hy_gpu.plan.waits_with_memops;

    task->operands.signature = signature;
    task->hash = halyard_signature_hash(signature);
    task->channel = (halyard_channel_t *)hy_stream_channel_of(team);
    task->buffers = ll_buffers_of(team, task->team.ll_packets);

    const hy_algorithm_t algorithm =
        kernels_wait ? hy_collective_choose(task, most_blocks) : HY_DIRECT;
    if (algorithm != HY_DIRECT) {
        launch_ll(stream, task, algorithm, most_blocks);
        return;
    }
    task->operands.source = location_of(collective->source);
    task->operands.dest = location_of(collective->dest);
    task->operands.most_bytes = halyard_sends(collective, team->me) ? chunk : 0;
    task->operands.blocks = hy_direct_blocks(task, most_blocks);
    task->shares = hy_shares_of(collective, team->size, collective->pattern == HALYARD_REDUCE);
    task->has_gaps = !halyard_has_no_gaps(&collective->chunk);
    task->barrier_words = halyard_psync_word(&hy_gpu.state, team->gpu_index,
                                             HALYARD_PSYNC_BARRIERS + HALYARD_STREAM_CHANNEL, 0);
    task->bounce = hy_bounce_plan(task, hy_gpu.bounce_pool, most_blocks);
    if (kernels_wait)
        launch(stream, task, HY_PUBLISHES | HY_WAITS | HY_WORKS);
    else
        enqueue_between_memops(stream, team, task);
}

static uint64_t signature_of(const hy_collective_task_t *task)
{
    return halyard_signature(&task->collective, task->reduction, task->element);
}

void hy_stream_run_mapped(CUstream stream, const hy_team_t *team, hy_collective_task_t *task)
{
    run(stream, team, task, signature_of(task));
}

/* Members on the GPU never meet the CPUs, so an empty collective carries the signature to them. */
void hy_stream_compare_fallback(CUstream stream, const hy_team_t *team,
                                const hy_collective_task_t *task)
{
    const halyard_collective_t empty =
        halyard_collective(HALYARD_FCOLLECT, NULL, NULL, halyard_contiguous(0), 0);

    run(stream, team,
        &(hy_collective_task_t){.call = task->call, .team = task->team, .collective = empty},
        signature_of(task) | HALYARD_ON_HOST);
}
