#include "coll/gpu/stream_collectives.h"

#include "coll/alltoallv.h"
#include "coll/gpu/stream_arrays.h"
#include "coll/gpu/stream_fallback.h"
#include "coll/gpu/stream_mapped.h"
#include "coll/gpu/stream_pipeline.h"
#include "coll/gpu/stream_shared.h"
#include "coll/gpu/stream_sync.h"
#include "gpu/team_layout.h"

/* Each member stages its own arrays in its own way, and all follow one plan among the CPUs. */
static void run_staged(CUstream stream, const hy_team_t *team, const hy_collective_task_t *task,
                       hy_addressable_t addressable)
{
    const hy_gpu_node_team_t *node = hy_gpu_node_team(team->gpu_index);
    const hy_staged_call_t staged = {stream, task, addressable,
                                     hy_pieces_plan(task, node ? node->team.size : 0,
                                                    !team->node_team && !task->team.is_mapped)};

    if (staged.pieces.algorithm == HY_BY_GPUS)
        hy_stream_reduce_in_shared_memory(&staged, team);
    else if (staged.pieces.needs_comparison || addressable.source || addressable.dest)
        hy_stream_run_pipeline(&staged);
    else
        hy_stream_fall_back(stream, task, 0);
}

static void run(CUstream stream, const hy_team_t *team, hy_collective_task_t *task)
{
    task->team = hy_stream_collective_begin(task->call, team);

    const hy_addressable_t addressable = hy_stream_check_arrays(stream, task);
    const bool is_mapped = hy_stream_can_run_mapped(&task->team);
    if (is_mapped && addressable.source && addressable.dest) {
        hy_stream_run_mapped(stream, team, task);
    } else if (is_mapped) {
        hy_stream_check_for_fallback(task);
        hy_stream_compare_fallback(stream, team, task);
        hy_stream_fall_back(stream, task, 0);
    } else if (halyard_is_packed(&task->collective)) {
        hy_stream_fall_back_in_rounds(stream, task, addressable);
    } else {
        run_staged(stream, team, task, addressable);
    }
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
