#include "cuda/pipeline.h"

#include "cuda/thread_pool.h"
#include "diag/wait.h"
#include "shm/copy.h"

/*
 * An upload of this size fills its ring with streaming stores, because the GPU reads a large ring
 * faster from memory than from the caches of several cores.
 */
#define LEAST_STREAMED_TO_GPU (128 * HY_KIB)

#define RECYCLED_BYTES (64 * HY_KIB)

void hy_pipeline_plan(hy_transfer_t *transfer, hy_copy_row_t row, const hy_ring_memory_t *memory)
{
    const size_t usable = hy_round_down(memory->bytes, HY_BUFFER_ALIGNMENT) - HY_BUFFER_ALIGNMENT;

    transfer->buffer = hy_min(row.buffer, usable);
    transfer->slices = (transfer->bytes - 1) / transfer->buffer + 1;
    if (transfer->slices > INT32_MAX)
        transfer->workers = 0; /* The thread pool cannot count so many tasks. */
    transfer->count = hy_min(hy_min(row.count, transfer->slices), usable / transfer->buffer);
}

bool hy_pipeline_allocate_ring(hy_transfer_t *transfer, hy_ring_memory_t *memory)
{
    const size_t skew = (uintptr_t)transfer->on_gpu % HY_BUFFER_ALIGNMENT;
    const size_t bytes = hy_round_up(
        skew + hy_min(transfer->count * transfer->buffer, transfer->bytes), HY_BUFFER_ALIGNMENT);

    if (bytes > memory->bytes - memory->used)
        return false;
    transfer->ring = memory->start + memory->used + skew;
    memory->used += bytes;
    return true;
}

static size_t next_start(const hy_ring_memory_t *memory)
{
    return memory->used < RECYCLED_BYTES ? memory->used : 0;
}

void hy_pipeline_recycle(hy_ring_memory_t *memory)
{
    memory->used = next_start(memory);
}

void hy_pipeline_prefetch_ring(const hy_ring_memory_t *memory, size_t bytes)
{
    const size_t start = next_start(memory);
    const size_t end = hy_min(start + hy_min(bytes, RECYCLED_BYTES / 2), memory->bytes);

    for (size_t offset = start; offset < end; offset += HY_CACHE_LINE)
        hy_prefetch_to_write(memory->start + offset);
}

static bool bypasses_caches(const hy_transfer_t *transfer)
{
    return transfer->bytes >=
           (transfer->direction == HY_TO_GPU ? LEAST_STREAMED_TO_GPU : hy_copy_streaming_bytes);
}

static void copy_slice(const hy_transfer_t *transfer, size_t index)
{
    const hy_slice_span_t span = hy_transfer_span(transfer, index, 1);
    const bool is_upload = transfer->direction == HY_TO_GPU;
    char *dest = is_upload ? span.staged : span.on_host;
    const char *source = is_upload ? span.on_host : span.staged;

    if (span.bytes <= HY_COPY_INLINE_BYTES)
        hy_copy(dest, source, span.bytes);
    else
        hy_copy_part(dest, source, span.bytes, bypasses_caches(transfer));
}

/*
 * While a thread waits for the GPU, it prefetches the destination of some slices, a little at each
 * call. Returns the offset that it has reached.
 */
static size_t prefetch_dest(const hy_transfer_t *transfer, size_t offset, size_t first,
                            size_t slices)
{
    enum { STEP = 1024, MOST_AHEAD = 65536 };
    const size_t start = first * transfer->buffer;
    const size_t end =
        hy_min(start + hy_min(slices * transfer->buffer, MOST_AHEAD), transfer->bytes);

    if (transfer->direction == HY_TO_GPU || bypasses_caches(transfer))
        return offset;
    offset = hy_max(offset, start);
    for (const size_t stop = hy_min(offset + STEP, end); offset < stop; offset += HY_CACHE_LINE)
        hy_prefetch_to_write(transfer->on_host + offset);
    return offset;
}

/*
 * The caller stores these with release, and the workers load them with acquire. A worker may copy
 * the slices below `copyable`.
 */
static struct {
    _Alignas(HY_CACHE_PAIR) _Atomic size_t copyable;
    atomic_bool is_cancelled; /* The backend has failed. */
} control;

static void copy_slice_when_ready(const void *job, size_t index)
{
    size_t prefetched = 0;

    for (unsigned spins = 0;; hy_spin(&spins)) {
        const bool is_cancelled = atomic_load_explicit(&control.is_cancelled, memory_order_acquire);

        if (index < atomic_load_explicit(&control.copyable, memory_order_acquire))
            break;
        if (is_cancelled)
            return;
        prefetched = prefetch_dest(job, prefetched, index, 1);
    }
    copy_slice(job, index);
}

/* The caller's view of a running transfer. */
typedef struct {
    hy_progress_t progress;
    size_t copyable, copied; /* Counts of slices, from the first. */
    size_t own;              /* The caller's next slice, if it has one. */
    bool has_own;
    size_t prefetched;
} transfer_state_t;

static void update_copyable(const hy_transfer_t *transfer, transfer_state_t *state)
{
    const size_t completed = state->progress.completed;
    const size_t copyable = transfer->direction == HY_TO_GPU
                                ? hy_min(completed + transfer->count, transfer->slices)
                                : completed;

    if (transfer->workers > 0 && copyable != state->copyable)
        atomic_store_explicit(&control.copyable, copyable, memory_order_release);
    state->copyable = copyable;
}

/* The next two copy at most one slice, so that the backend makes progress in between. */

static void copy_alone(const hy_transfer_t *transfer, transfer_state_t *state)
{
    if (state->copied < state->copyable)
        copy_slice(transfer, state->copied++);
    else
        state->prefetched =
            prefetch_dest(transfer, state->prefetched, state->copied, transfer->count);
}

static void copy_with_workers(const hy_transfer_t *transfer, transfer_state_t *state)
{
    if (!state->has_own)
        state->own = hy_thread_pool_claim();
    state->has_own = state->own >= state->copyable;
    if (!state->has_own) {
        copy_slice(transfer, state->own);
        hy_thread_pool_mark_done(state->own);
    } else if (state->own < transfer->slices) {
        state->prefetched = prefetch_dest(transfer, state->prefetched, state->own, 1);
    }
    state->copied = hy_thread_pool_count_done();
}

static bool progress_backend(const hy_transfer_t *transfer, hy_copy_backend_t *backend,
                             transfer_state_t *state)
{
    const size_t ready = transfer->direction == HY_TO_GPU
                             ? state->copied
                             : hy_min(state->copied + transfer->count, transfer->slices);
    hy_progress_t *progress = &state->progress;

    if (progress->sent < ready && !backend->send(backend, transfer, progress, ready))
        return false;
    return progress->completed == progress->sent || state->copyable == transfer->slices ||
           backend->poll(backend, transfer, progress);
}

static void cancel_workers(const hy_transfer_t *transfer, const transfer_state_t *state)
{
    atomic_store_explicit(&control.is_cancelled, true, memory_order_release);
    if (state->has_own && state->own < transfer->slices)
        hy_thread_pool_mark_done(state->own);
    hy_thread_pool_cancel();
}

size_t hy_pipeline_run(const hy_transfer_t *transfer, hy_copy_backend_t *backend)
{
    const bool is_upload = transfer->direction == HY_TO_GPU, has_workers = transfer->workers > 0;
    transfer_state_t state = {.copyable = is_upload ? transfer->count : 0};
    const size_t *done = is_upload ? &state.progress.sent : &state.copied;

    if (has_workers) {
        atomic_store_explicit(&control.copyable, state.copyable, memory_order_relaxed);
        atomic_store_explicit(&control.is_cancelled, false, memory_order_relaxed);
        hy_thread_pool_begin(copy_slice_when_ready, transfer, (uint32_t)transfer->slices,
                             transfer->workers);
    }
    for (unsigned spins = 0; *done < transfer->slices;) {
        const size_t before = state.copied;

        if (!progress_backend(transfer, backend, &state)) {
            if (has_workers)
                cancel_workers(transfer, &state);
            break;
        }
        update_copyable(transfer, &state);
        if (state.copied < transfer->slices)
            (has_workers ? copy_with_workers : copy_alone)(transfer, &state);
        if (state.copied == before && *done < transfer->slices)
            hy_spin(&spins);
    }
    return hy_min(*done * transfer->buffer, transfer->bytes);
}
