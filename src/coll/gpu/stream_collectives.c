#include "coll/gpu/stream_collectives.h"

#include "coll/alltoallv.h"
#include "coll/gpu/stream_arrays.h"
#include "coll/gpu/stream_mapped.h"
#include "coll/gpu/stream_pipeline.h"
#include "coll/gpu/stream_sync.h"

static void run(CUstream stream, const hy_team_t *team, hy_collective_task_t *task)
{
    task->team = hy_stream_collective_begin(task->call, team);

    const bool is_addressable = hy_stream_check_arrays(stream, task);
    if (is_addressable && hy_stream_can_run_mapped(&task->team)) {
        hy_stream_run_mapped(stream, team, task);
    } else if (is_addressable && halyard_combines(&task->collective)) {
        hy_stream_reduce_in_pieces(stream, team, task);
    } else {
        hy_stream_check_for_fallback(task);
        hy_stream_post_fallback(task->call, stream,
                                &(halyard_fallback_t){.gpu_index = team->gpu_index,
                                                      .channel = HALYARD_STREAM_CHANNEL,
                                                      .reduction = task->reduction,
                                                      .element = task->element,
                                                      .task = task->collective,
                                                      .counts = task->counts},
                                true);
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
