#include "coll/gpu/stream_collectives.h"

#include "boot/job.h"
#include "cuda/batch.h"
#include "gpu/cuda_context.h"
#include "gpu/launch.h"
#include "gpu/operands.h"
#include "gpu/state.h"
#include "gpu/team_layout.h"
#include "gpu/wait_markers.h"
#include "rma/check.h"
#include "util/settings.h"

/* From this much work on, a grid that fills the GPU is worth two more launches. */
#define FULL_GRID_BYTES (4 * HY_MIB)

static uint64_t psync_word(const hy_team_t *team, unsigned psync, int member)
{
    return halyard_psync_word(&hy_gpu.state, team->gpu_index, psync, member);
}

/*
 * A CUDA graph freezes the values of memory operations, so this barrier uses flags, not counts. A
 * member raises its flag on each other member, once that member has lowered the flag of the
 * previous barrier. It then waits for the others' flags in its own pSync, and lowers them.
 */
static void barrier_by_memops(hy_batch_t *batch, const hy_team_t *team)
{
    const size_t size = sizeof(uint32_t);

    for (int step = 1; step < team->size; step++) {
        const uint64_t flag = hy_gpu_in_block_of(team, (team->me + step) % team->size,
                                                 psync_word(team, HALYARD_PSYNC_FLAGS, team->me));

        hy_batch_wait(batch, flag, CU_STREAM_WAIT_VALUE_EQ, 0, size);
        hy_batch_write(batch, flag, 1, size);
    }
    for (int step = 1; step < team->size; step++) {
        const uint64_t flag = psync_word(team, HALYARD_PSYNC_FLAGS, (team->me + step) % team->size);

        hy_batch_wait(batch, flag, CU_STREAM_WAIT_VALUE_EQ, 1, size);
        hy_batch_write(batch, flag, 0, size);
    }
    hy_wait_markers_note_barrier(batch->call, team);
}

/* Before a collect, the members also exchange the sizes of their contributions. */
static void barrier(CUstream stream, const hy_team_t *team, const hy_team_task_t *task)
{
    const uint64_t own_size =
        psync_word(team, HALYARD_PSYNC_SIZES + HALYARD_STREAM_CHANNEL, team->me);
    hy_batch_t batch;

    if (!hy_gpu.plan.waits_with_memops) {
        hy_kernel_launch(task->call, HY_KERNEL_BARRIER, hy_block_for((size_t)team->size), stream,
                         task);
        return;
    }
    hy_batch_begin(&batch, task->call, stream);
    for (int member = 0; member < team->size && task->collective.pattern == HALYARD_COLLECT;
         member++)
        hy_batch_write(&batch, hy_gpu_in_block_of(team, member, own_size),
                       halyard_chunk_bytes(&task->collective), sizeof(uint64_t));
    barrier_by_memops(&batch, team);
    hy_batch_end(&batch);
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
 * A kernel posts the collective to the proxy. Where PEs are time-sliced on the GPU, a kernel that
 * also waited for it would keep the other PEs' kernels from starting, so memory operations wait.
 */
static void fall_back_to_host(CUstream stream, const hy_team_task_t *task, bool is_barrier)
{
    const uint32_t gpu_index = task->team.gpu_index;
    const uint64_t done = (uintptr_t)&hy_gpu.state.queue->done[gpu_index][HALYARD_STREAM_CHANNEL];
    const hy_fallback_task_t fallback = {task->call,
                                         {gpu_index, HALYARD_STREAM_CHANNEL, is_barrier,
                                          task->reduction, task->element, task->collective},
                                         !hy_gpu.plan.waits_with_memops};
    hy_batch_t batch;

    hy_kernel_launch(task->call, HY_KERNEL_HOST_FALLBACK, HY_ONE_THREAD, stream, &fallback);
    if (fallback.waits)
        return;
    hy_batch_begin(&batch, task->call, stream);
    hy_batch_wait(&batch, done, CU_STREAM_WAIT_VALUE_EQ, 1, sizeof(uint32_t));
    hy_batch_write(&batch, done, 0, sizeof(uint32_t));
    hy_batch_end(&batch);
}

static hy_team_task_t begin(const char *call, const hy_team_t *team)
{
    /* Only a call that all PEs make can follow the program to another GPU. */
    if (HY_UNLIKELY(hy_gpu.may_move) && team == &hy_world)
        (void)hy_gpu_open_heaps(call);
    hy_gpu_enter(call);
    hy_gpu_check_team(call, team);
    return (hy_team_task_t){.call = call, .team = hy_gpu_describe_team(team)};
}

void hy_stream_barrier(const char *call, hy_stream_t stream, shmem_team_t handle)
{
    const hy_team_t *team = hy_team_of(call, handle);
    const hy_team_task_t task = begin(call, team);

    if (task.team.is_mapped && hy_gpu.state.has_unmapped_peers)
        hy_stream_quiet(call, stream);
    if (!task.team.is_mapped)
        fall_back_to_host(stream, &task, true);
    else if (team->size == 2 && !hy_gpu.plan.waits_with_memops)
        pair_barrier(call, stream, team);
    else
        barrier(stream, team, &task);
    hy_cuda_leave(call);
}

/* The kernel checks all of a collect's dest, once it knows the size. */
static void check_arrays(const char *call, const halyard_team_t *team,
                         const halyard_collective_t *collective)
{
    const size_t span = halyard_dest_span(collective, team->size);

    if (collective->root < 0 || collective->root >= team->size)
        hy_reject_root(call, collective->root, team->size);
    hy_gpu_check_operand(call, "source", collective->source,
                         halyard_source_span(collective, team->size), hy_job.pe, HY_READS);
    hy_gpu_check_operand(call, "dest", collective->dest, span, hy_job.pe, HY_WRITES);
    if (collective->pattern != HALYARD_COLLECT &&
        halyard_overwrites_source(collective, team, span,
                                  halyard_dest_offset(collective, team->me)))
        hy_gpu_reject_overlap(call, collective->dest, collective->source);
}

/* Members may choose differently between the last two methods, which pass the same two barriers. */
static void enqueue(CUstream stream, const hy_team_t *team, const hy_team_task_t *task)
{
    const halyard_collective_t *collective = &task->collective;
    const size_t chunk = halyard_chunk_bytes(collective);
    const size_t work = collective->pattern == HALYARD_REDUCE
                            ? halyard_reduce_block_bytes(chunk, team->size)
                            : chunk;
    const size_t items = halyard_has_no_gaps(&collective->chunk) ? work / HALYARD_VECTOR_BYTES
                                                                 : collective->chunk.count;
    const bool kernels_wait = !hy_gpu.plan.waits_with_memops;

    if (kernels_wait && halyard_fits_ll(collective, &task->team)) {
        hy_kernel_launch(task->call, HY_KERNEL_LL,
                         hy_block_for((size_t)team->size << halyard_ll_shift((unsigned)chunk)),
                         stream, task);
    } else if (kernels_wait && work < FULL_GRID_BYTES && !team->pes) {
        hy_kernel_launch(task->call, HY_KERNEL_COLLECTIVE,
                         hy_grid_for(items, hy_gpu_waiting_multiprocessors()), stream, task);
    } else {
        barrier(stream, team, task);
        hy_kernel_launch(task->call, hy_gpu_chunk_kernel(team),
                         hy_grid_for(items, hy_gpu_full_grid()), stream, task);
        barrier(stream, team, &(hy_team_task_t){.call = task->call, .team = task->team});
    }
}

/* Even an empty array counts, so that all members choose alike. */
static bool is_in_host_memory(const void *array)
{
    hy_sym_offset_t location;

    return hy_region_find(array, &location) &&
           hy_regions[location.region].type == HALYARD_MEMORY_HOST;
}

static void run(const char *call, CUstream stream, const hy_team_t *team,
                halyard_collective_t collective, halyard_reduction_t reduction,
                halyard_element_t element)
{
    hy_team_task_t task = begin(call, team);

    task.collective = collective;
    task.reduction = reduction;
    task.element = element;
    check_arrays(call, &task.team, &collective);
    if (!task.team.is_mapped || is_in_host_memory(collective.source) ||
        is_in_host_memory(collective.dest))
        fall_back_to_host(stream, &task, false);
    else
        enqueue(stream, team, &task);
    hy_cuda_leave(call);
}

static void exchange(const char *call, HY_STREAM_ARRAYS, halyard_pattern_t pattern,
                     halyard_strides_t chunk, int root)
{
    run(call, stream, team, halyard_collective(pattern, dest, source, chunk, root), HALYARD_SUM, 0);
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

static void combine(const char *call, HY_STREAM_ARRAYS, halyard_pattern_t pattern, size_t count,
                    halyard_reduction_t reduction, halyard_element_t element)
{
    const halyard_strides_t chunk =
        halyard_contiguous(halyard_bytes(count, halyard_element_size(element)));

    run(call, stream, team, halyard_collective(pattern, dest, source, chunk, 0), reduction,
        element);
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
