/*
 * Exchanges by the kernels of device/kernels/forest.cuh. Calls without a stream use the forest's
 * own.
 */
#include "sf/on_gpu.h"

#include "cuda/batch.h"
#include "cuda/driver_copy.h"
#include "diag/wait_record.h"
#include "gpu/cuda_context.h"
#include "gpu/launch.h"
#include "gpu/operands.h"
#include "gpu/state.h"
#include "gpu/wait_markers.h"
#include "runtime/team_block.h"
#include "sf/gpu_tables.h"

#include <stdlib.h>

struct hy_gpu_forest {
    char *block; /* The two halves, the tables and the send buffers. */
    hy_gpu_tables_t tables;
    CUstream own_stream;
    bool was_on_stream, was_captured;
    uint64_t sent[HY_SIDES]; /* Valid until a CUDA graph has captured a call. */
};

bool hy_gpu_forest_open(const char *call, hy_team_t *team, hy_forest_t *forest)
{
    const size_t max_tiles = hy_gpu_waiting_multiprocessors();
    const size_t buffer_bytes = hy_saturating_multiply(forest->half_bytes, 2);
    const hy_gpu_tables_t sizes = hy_gpu_tables_lay_out(call, forest, max_tiles, NULL, NULL);
    char *block =
        hy_team_block_take(call, team, SHMEMX_SPACE_DEVICE,
                           hy_saturating_add(buffer_bytes, sizes.bytes + sizes.send_buffer_bytes));

    if (!block)
        return false;

    char *image = hy_allocate(call, 1, sizes.bytes);
    forest->gpu = hy_allocate(call, 1, sizeof *forest->gpu);
    forest->gpu->block = block;
    forest->gpu->tables = hy_gpu_tables_lay_out(call, forest, max_tiles, block, image);
    if (buffer_bytes > 0)
        hy_cuda_zero(call, block, buffer_bytes);
    hy_cuda_upload(call, (uintptr_t)block + buffer_bytes, image, sizes.bytes);
    free(image);
    return true;
}

bool hy_gpu_forest_can_use(const hy_sf_caller_t *caller, const char *name, const void *array,
                           hy_reason_t *why)
{
    hy_cuda_enter(caller->call);

    const bool can_use = hy_gpu_can_address(
        caller->call, name, array, caller->is_on_stream ? caller->stream : hy_cuda_stream(), why);
    hy_cuda_leave(caller->call);
    return can_use;
}

/* Enters the CUDA context, and returns the stream for the call. */
static CUstream enter(const hy_sf_caller_t *caller, hy_gpu_forest_t *gpu)
{
    hy_gpu_enter(caller->call);
    gpu->was_on_stream |= caller->is_on_stream;
    if (caller->is_on_stream)
        return caller->stream;
    if (!gpu->own_stream)
        hy_cuda_check(caller->call, "create a stream",
                      hy_cuda.cuStreamCreate(&gpu->own_stream, CU_STREAM_NON_BLOCKING));
    return gpu->own_stream;
}

/*
 * Where PEs time-slice the GPU, a waiting kernel would keep its neighbours' kernels from running.
 * So the stream first waits with memory operations, for the word at offset `word` in each of the
 * side's receive buffers. That needs the sequence number, which the host does not know after a
 * capture.
 */
static void wait_by_memops(const char *call, CUstream stream, const hy_forest_t *forest, int side,
                           uint64_t sequence, size_t word, uint64_t least)
{
    const hy_side_t *host_side = &forest->sides[side];
    hy_gpu_forest_t *gpu = forest->gpu;
    hy_batch_t batch;

    if (!hy_gpu.plan.waits_with_memops)
        return;
    gpu->was_captured |= hy_is_capturing(call, stream);
    if (gpu->was_captured)
        return;

    const uint64_t half = (uintptr_t)gpu->block + hy_half_for(sequence, forest->half_bytes);
    hy_batch_begin(&batch, call, stream);

    void *marker = hy_wait_marker_set(
        &batch, &(hy_stream_wait_t){.what = "its neighbours in the forest"}, sequence);
    for (const hy_neighbour_t *neighbour = host_side->neighbours;
         neighbour < host_side->neighbours + host_side->neighbour_count; neighbour++)
        if (neighbour != host_side->own)
            hy_batch_wait(&batch, half + neighbour->buffer + word, CU_STREAM_WAIT_VALUE_GEQ, least,
                          sizeof least);
    hy_wait_marker_clear(&batch, marker);
    hy_batch_end(&batch);
}

static hy_forest_task_t task_for(const char *call, const hy_forest_t *forest, int side)
{
    const hy_exchange_t *exchange = &forest->exchange;
    const int from = hy_sending_side(exchange);

    return (hy_forest_task_t){.call = call,
                              .side = forest->gpu->tables.sides[side],
                              .half_bytes = forest->half_bytes,
                              .unit = exchange->unit,
                              .source = exchange->arrays[from],
                              .dest = exchange->arrays[!from],
                              .combines = exchange->arithmetic.combines,
                              .reduction = exchange->arithmetic.reduction,
                              .element = exchange->arithmetic.element};
}

/* Any block may wait, so the grid stays within the PE's share of the GPU. */
static void launch(hy_kernel_t kernel, size_t blocks, CUstream stream, const hy_forest_task_t *task)
{
    const hy_grid_t grid = {(unsigned)hy_min(blocks, hy_gpu_waiting_multiprocessors()),
                            HY_FOREST_THREADS};

    if (blocks > 0)
        hy_kernel_launch(task->call, kernel, grid, stream, task);
}

void hy_gpu_forest_begin(const hy_sf_caller_t *caller, hy_forest_t *forest)
{
    const int from = hy_sending_side(&forest->exchange);
    const hy_forest_task_t task = task_for(caller->call, forest, from);
    const uint64_t sequence = ++forest->gpu->sent[from];
    CUstream stream = enter(caller, forest->gpu);

    wait_by_memops(caller->call, stream, forest, from, sequence, offsetof(hy_recv_buffer_t, credit),
                   hy_credit_needed(sequence));
    launch(HY_KERNEL_FOREST_SEND, task.side.peer_tiles, stream, &task);
    hy_cuda_leave(caller->call);
}

static void gather(const char *call, CUstream stream, const hy_forest_t *forest)
{
    const hy_exchange_t *exchange = &forest->exchange;
    hy_forest_task_t task = task_for(call, forest, HY_LEAVES);

    task.root_side = forest->gpu->tables.sides[HY_ROOTS];
    task.by_root = forest->gpu->tables.by_root;
    task.fetches = exchange->kind == HY_SF_FETCH_OP;
    task.keeps_roots = exchange->keeps_roots;
    task.old = exchange->old;
    forest->gpu->sent[HY_ROOTS] += task.fetches;

    const size_t vectors = task.by_root.nroots * ((task.unit - 1) / HALYARD_VECTOR_BYTES + 1);
    launch(
        HY_KERNEL_FOREST_GATHER,
        hy_max(hy_divide_up(vectors, HY_FOREST_THREADS), task.fetches ? task.side.peer_tiles : 0),
        stream, &task);
}

/* Unless the capture mode is relaxed, the wait would invalidate another thread's capture. */
static void await_stream(const char *call, CUstream stream)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;

    hy_cuda_swap_capture_mode(call, &mode);
    hy_cuda_check(call, "finish the exchange", hy_cuda.cuStreamSynchronize(stream));
    hy_cuda_swap_capture_mode(call, &mode);
}

void hy_gpu_forest_end(const hy_sf_caller_t *caller, hy_forest_t *forest)
{
    const char *call = caller->call;
    const hy_sf_kind_t kind = forest->exchange.kind;
    const int to = !hy_sending_side(&forest->exchange);
    const uint64_t sequence = forest->gpu->sent[!to];
    CUstream stream = enter(caller, forest->gpu);

    wait_by_memops(call, stream, forest, to, sequence, offsetof(hy_recv_buffer_t, arrived),
                   hy_sequence_word(sequence, 0));
    if (kind == HY_SF_FETCH_OP || (kind == HY_SF_REDUCE && forest->gpu->tables.has_shared_roots)) {
        gather(call, stream, forest);
    } else {
        const hy_forest_task_t task = task_for(call, forest, to);

        launch(HY_KERNEL_FOREST_RECEIVE, task.side.ntiles, stream, &task);
    }
    if (!caller->is_on_stream)
        await_stream(call, stream);
    hy_cuda_leave(call);
}

static uint64_t download_word(const char *call, uint64_t address)
{
    uint64_t word = 0;

    hy_cuda_check(call, "read GPU memory", hy_driver_copy(&word, (void *)address, sizeof word));
    return word;
}

/* The two latest messages to each neighbour may still be unread. */
static void await_credits(const char *call, const hy_forest_t *forest, int side)
{
    const hy_side_t *host_side = &forest->sides[side];

    for (size_t i = 0; i < host_side->neighbour_count; i++) {
        const uint64_t credit = (uintptr_t)forest->gpu->block + host_side->neighbours[i].buffer +
                                offsetof(hy_recv_buffer_t, credit);
        const uint64_t sent =
            download_word(call, (uintptr_t)&forest->gpu->tables.sides[side].neighbours[i].sent);

        for (uint64_t sequence = hy_credit_needed(sent) + 1; sequence <= sent; sequence++)
            for (hy_wait_t wait = {0};
                 download_word(call, credit + hy_half_for(sequence, forest->half_bytes)) <
                 sequence;)
                if (hy_wait_back_off(&wait))
                    hy_record_wait(&wait, HY_WAIT_WORD, call, "PE %d to end an exchange",
                                   host_side->neighbours[i].pe);
    }
}

/* CUDA graphs replay without a library call, so only the context knows when they have finished. */
void hy_gpu_forest_drain(const char *call, hy_forest_t *forest)
{
    if (forest->gpu->was_on_stream)
        hy_gpu_synchronize(call);
    for (int side = 0; side < HY_SIDES; side++)
        await_credits(call, forest, side);
}

void hy_gpu_forest_close(const char *call, hy_forest_t *forest)
{
    hy_gpu_forest_t *gpu = forest->gpu;

    if (!gpu)
        return;
    if (gpu->own_stream && hy_cuda_context_lives())
        hy_cuda_check(call, "destroy a stream", hy_cuda.cuStreamDestroy(gpu->own_stream));
    hy_team_block_release(call, SHMEMX_SPACE_DEVICE, gpu->block);
    free(gpu);
}
