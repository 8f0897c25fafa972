/* Barriers and reductions on streams. */
#include "attachment.h"
#include "stream.h"

#include "core/job.h"
#include "kernels/launch.h"

/* The driver takes fewer than 256 operations at once. */
enum { BATCH_CAPACITY = 96 };

/* Up to this many elements for each PE, one block does the barriers and the sum in one launch. */
enum { ONE_BLOCK_ELEMENTS = 4 * HY_KERNEL_MOST_THREADS };

typedef struct {
    const char *call;
    CUstream stream;
    unsigned count;
    CUstreamBatchMemOpParams operations[BATCH_CAPACITY];
} batch_t;

static void flush(batch_t *batch)
{
    if (batch->count > 0)
        hy_cuda_check(
            batch->call, "enqueue a barrier",
            hy_cuda.cuStreamBatchMemOp(batch->stream, batch->count, batch->operations, 0));
    batch->count = 0;
}

static void append(batch_t *batch, CUstreamBatchMemOpParams operation)
{
    if (batch->count == BATCH_CAPACITY)
        flush(batch);
    batch->operations[batch->count++] = operation;
}

static void append_write(batch_t *batch, uint64_t flag, uint64_t value)
{
    append(batch,
           (CUstreamBatchMemOpParams){.writeValue = {.operation = CU_STREAM_MEM_OP_WRITE_VALUE_64,
                                                     .address = flag,
                                                     .value64 = value}});
}

static void append_wait(batch_t *batch, uint64_t flag)
{
    append(batch,
           (CUstreamBatchMemOpParams){.waitValue = {.operation = CU_STREAM_MEM_OP_WAIT_VALUE_64,
                                                    .address = flag,
                                                    .value64 = 1,
                                                    .flags = CU_STREAM_WAIT_VALUE_EQ}});
}

/* Raises this PE's flag on every other PE, then awaits and lowers each of theirs. */
static void append_phase(batch_t *batch, uint64_t row)
{
    const uint64_t own_flag = row + (size_t)hy_job.pe * sizeof(uint64_t);

    for (int step = 1; step < hy_job.npes; step++)
        append_write(
            batch, halyard_peer_address(&hy_gpu.state, own_flag, (hy_job.pe + step) % hy_job.npes),
            1);
    for (int step = 1; step < hy_job.npes; step++) {
        const uint64_t flag = row + (size_t)((hy_job.pe + step) % hy_job.npes) * sizeof(uint64_t);

        append_wait(batch, flag);
        append_write(batch, flag, 0);
    }
}

/*
 * A graph freezes the values of these operations, so they are flags, not counts. A peer raises one
 * again only after the other phase, which this PE joins after it has lowered that flag.
 */
static void barrier_by_memops(const char *call, CUstream stream, shmem_team_t team)
{
    batch_t batch;

    batch.call = call;
    batch.stream = stream;
    batch.count = 0;
    append_phase(&batch, halyard_sync_row(&hy_gpu.state, team, HALYARD_STREAM_ARRIVED));
    append_phase(&batch, halyard_sync_row(&hy_gpu.state, team, HALYARD_STREAM_DEPARTED));
    flush(&batch);
}

static uint64_t counts_of(shmem_team_t team)
{
    return halyard_sync_row(&hy_gpu.state, team, HALYARD_STREAM_COUNTS);
}

static void barrier(const char *call, CUstream stream, shmem_team_t team)
{
    if (hy_gpu.waits_with_memops)
        barrier_by_memops(call, stream, team);
    else
        hy_kernel_launch(call, HY_KERNEL_BARRIER, (size_t)hy_job.npes, 1, stream,
                         (hy_kernel_arguments_t){.word = counts_of(team)});
}

void hy_stream_barrier(const char *call, hy_stream_t stream)
{
    hy_gpu_enter(call);
    barrier(call, stream, SHMEM_TEAM_WORLD);
    hy_cuda_leave(call);
}

void hy_stream_sum_reduce(const char *call, hy_stream_t stream, shmem_team_t team, void *dest,
                          const void *source, size_t count, halyard_element_t element)
{
    const size_t bytes = halyard_bytes(count, halyard_element_size(element));

    hy_gpu_enter(call);
    hy_gpu_check_target(call, "dest", dest, bytes, hy_job.pe);
    hy_gpu_check_target(call, "source", source, bytes, hy_job.pe);

    const size_t slice = count / (size_t)hy_gpu_team_of(call, team)->size;
    const hy_kernel_arguments_t task = {.word = counts_of(team),
                                        .dest = dest,
                                        .source = source,
                                        .count = count,
                                        .element = element};
    if (slice <= ONE_BLOCK_ELEMENTS && !hy_gpu.waits_with_memops) {
        hy_kernel_launch(call, HY_KERNEL_SUM, hy_threads_for(slice), 1, stream, task);
    } else {
        /* The grid itself never waits, so it may fill the GPU. */
        barrier(call, stream, team);
        hy_kernel_launch(call, HY_KERNEL_SUM_SLICE, hy_threads_for(slice),
                         2 * hy_gpu.multiprocessors, stream, task);
        barrier(call, stream, team);
    }
    hy_cuda_leave(call);
}
