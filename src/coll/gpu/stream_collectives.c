#include "coll/gpu/stream_collectives.h"

#include "coll/alltoallv.h"
#include "coll/array.h"
#include "coll/gpu/choice.h"
#include "coll/gpu/stream_sync.h"
#include "cuda/operand.h"
#include "gpu/launch.h"
#include "gpu/operands.h"
#include "gpu/state.h"
#include "gpu/team_layout.h"

/* What the members can do with one of this PE's arrays. */
typedef struct {
    const char *name;
    const void *address;
    uint64_t location; /* As in halyard_operands_t. */
    bool needs_cpu;    /* The GPU cannot address it. */
    bool is_ordinary;
} array_t;

/* Only a graph's own team maps its blocks, so for others they count as private. */
static uint64_t location_of(const void *address, int region)
{
    const bool is_pinned = hy_regions[region].type == HALYARD_MEMORY_PINNED;
    const halyard_heap_t *heap = is_pinned ? &hy_gpu.state.pinned : &hy_gpu.state.gpu;

    if (region >= HY_REGION_TEAMS && region < HY_REGION_STATIC)
        return 0;
    return ((uintptr_t)address - heap->base) << HY_HEAP_BITS |
           (is_pinned ? HY_IN_PINNED_HEAP : HY_IN_GPU_HEAP);
}

/*
 * `bytes` is as much as the CPU knows to be used, and the kernel checks the rest. Even an empty
 * array in symmetric host memory needs the CPU, so that all members choose alike.
 */
static array_t check_array(const char *call, CUstream stream, const void *address, size_t bytes,
                           bool may_be_larger, bool is_source)
{
    array_t array = {.name = is_source ? "source" : "dest", .address = address};
    hy_sym_offset_t location;
    hy_reason_t why;

    (void)hy_array_check(call, address, bytes, 1, is_source);
    if (hy_region_find(address, &location)) {
        array.needs_cpu = hy_regions[location.region].type == HALYARD_MEMORY_HOST;
        array.location = array.needs_cpu ? 0 : location_of(address, location.region);
    } else if (bytes > 0 || (may_be_larger && address)) {
        array.needs_cpu = !hy_gpu_can_address(call, array.name, address, stream, &why);
        array.is_ordinary = true;
    }
    return array;
}

/* The proxy's copy of such memory would wait for a cudaMemcpy that waits for this collective. */
static void check_for_fallback(const char *call, const char *name, const void *address)
{
    if (!hy_is_on_gpu(address) && !hy_is_surely_host_memory(address) &&
        hy_cuda_is_gpu_memory(address))
        hy_fatal(call,
                 "%s %p is GPU memory that is not symmetric, but CPUs do this collective, because "
                 "an array is in host memory or the team's GPUs cannot reach each other; allocate "
                 "it with shmemx_space_malloc",
                 name, address);
}

static void fall_back_to_host(CUstream stream, const hy_collective_task_t *task,
                              const array_t *dest, const array_t *source)
{
    if (dest->is_ordinary)
        check_for_fallback(task->call, dest->name, dest->address);
    if (source->is_ordinary)
        check_for_fallback(task->call, source->name, source->address);
    if (task->collective.pattern == HALYARD_ALLTOALLV) {
        check_for_fallback(task->call, "counts", task->counts.counts);
        check_for_fallback(task->call, "received", task->counts.received);
    }
    hy_stream_fall_back_to_host(task->call, stream,
                                &(halyard_fallback_t){task->team.gpu_index, HALYARD_STREAM_CHANNEL,
                                                      task->reduction, task->element,
                                                      task->collective, task->counts});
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

static void enqueue(CUstream stream, const hy_team_t *team, hy_collective_task_t *task)
{
    const bool kernels_wait = !hy_gpu.plan.waits_with_memops;

    task->operands.signature = halyard_signature(&task->collective, task->reduction, task->element);
    task->hash = halyard_signature_hash(task->operands.signature);
    hy_collective_choose(task, hy_gpu_waiting_multiprocessors(), kernels_wait);
    if (kernels_wait)
        launch(stream, task, HY_PUBLISHES | HY_WAITS | HY_WORKS);
    else
        enqueue_between_memops(stream, team, task);
}

/* Checks the arrays, and returns whether the GPU can address both. */
static bool check_arrays(CUstream stream, hy_collective_task_t *task, array_t *dest,
                         array_t *source)
{
    const halyard_collective_t *collective = &task->collective;
    const halyard_team_t *team = &task->team;
    const bool is_collect = collective->pattern == HALYARD_COLLECT;
    const bool has_counts = collective->pattern == HALYARD_ALLTOALLV;
    const bool sends = collective->pattern != HALYARD_BROADCAST || team->me == collective->root;
    const size_t span = has_counts
                            ? halyard_bytes(task->counts.dest_nelems, collective->chunk.block)
                            : halyard_dest_span(collective, team->size);

    if (collective->root < 0 || collective->root >= team->size)
        hy_reject_root(task->call, collective->root, team->size);
    *source = check_array(task->call, stream, collective->source,
                          sends && !has_counts ? halyard_source_span(collective, team->size) : 0,
                          has_counts, true);
    *dest = check_array(task->call, stream, collective->dest, span, is_collect, false);
    if (has_counts) {
        hy_gpu_check_local(task->call, "counts", task->counts.counts, stream);
        hy_gpu_check_local(task->call, "received", task->counts.received, stream);
    } else if (!is_collect && sends &&
               halyard_overwrites_source(collective, team, span,
                                         halyard_dest_offset(collective, team->me))) {
        hy_gpu_reject_overlap(task->call, collective->dest, collective->source);
    }
    task->operands.source = source->location;
    task->operands.dest = dest->location;
    task->operands.most_bytes = sends ? halyard_chunk_bytes(collective) : 0;
    return !source->needs_cpu && !dest->needs_cpu;
}

static void run(CUstream stream, const hy_team_t *team, hy_collective_task_t *task)
{
    array_t dest, source;

    task->team = hy_stream_collective_begin(task->call, team);
    task->pool = pool_of(team, task->team.ll_packets);
    if (check_arrays(stream, task, &dest, &source) && task->team.is_mapped &&
        team->size <= HY_MOST_GPU_MEMBERS && task->pool.slot_packets > 0)
        enqueue(stream, team, task);
    else
        fall_back_to_host(stream, task, &dest, &source);
    hy_cuda_leave(task->call);
}

static void exchange(const char *call, HY_STREAM_ARRAYS, halyard_pattern_t pattern,
                     halyard_strides_t chunk, int root)
{
    run(stream, team,
        &(hy_collective_task_t){
            .call = call, .collective = halyard_collective(pattern, dest, source, chunk, root)});
}

void hy_stream_broadcast(const char *call, HY_STREAM_ARRAYS, size_t bytes, int root)
{
    exchange(call, stream, team, dest, source, HALYARD_BROADCAST, halyard_contiguous(bytes), root);
}

void hy_stream_collect(const char *call, HY_STREAM_ARRAYS, size_t bytes)
{
    exchange(call, stream, team, dest, source, HALYARD_COLLECT, halyard_contiguous(bytes), 0);
}

void hy_stream_fcollect(const char *call, HY_STREAM_ARRAYS, size_t bytes)
{
    exchange(call, stream, team, dest, source, HALYARD_FCOLLECT, halyard_contiguous(bytes), 0);
}

void hy_stream_alltoall(const char *call, HY_STREAM_ARRAYS, ptrdiff_t dst, ptrdiff_t sst,
                        size_t count, size_t size)
{
    halyard_strides_t chunk =
        hy_strides(call, dst, sst, 1, halyard_bytes(count, (size_t)team->size), size);

    chunk.count = count;
    exchange(call, stream, team, dest, source, HALYARD_ALLTOALL, chunk, 0);
}

void hy_stream_alltoallv(const char *call, HY_STREAM_ARRAYS, const halyard_counts_t *counts,
                         size_t element_bytes)
{
    hy_check_alltoallv(call, counts->counts, counts->received, element_bytes);
    run(stream, team,
        &(hy_collective_task_t){.call = call,
                                .collective =
                                    halyard_collective(HALYARD_ALLTOALLV, dest, source,
                                                       halyard_contiguous(element_bytes), 0),
                                .counts = *counts});
}

static void combine(const char *call, HY_STREAM_ARRAYS, halyard_pattern_t pattern, size_t count,
                    halyard_reduction_t reduction, halyard_element_t element)
{
    const halyard_strides_t chunk =
        halyard_contiguous(halyard_bytes(count, halyard_element_size(element)));

    run(stream, team,
        &(hy_collective_task_t){.call = call,
                                .collective = halyard_collective(pattern, dest, source, chunk, 0),
                                .reduction = reduction,
                                .element = element});
}

void hy_stream_reduce(const char *call, HY_STREAM_ARRAYS, size_t count,
                      halyard_reduction_t reduction, halyard_element_t element)
{
    combine(call, stream, team, dest, source, HALYARD_REDUCE, count, reduction, element);
}

void hy_stream_reduce_scatter(const char *call, HY_STREAM_ARRAYS, size_t count,
                              halyard_reduction_t reduction, halyard_element_t element)
{
    combine(call, stream, team, dest, source, HALYARD_REDUCE_SCATTER, count, reduction, element);
}
