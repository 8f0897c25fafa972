#include "cuda/pipeline.h"

#include "cuda/thread_pool.h"
#include "diag/wait.h"
#include "shm/copy.h"

/* The GPU reads a large ring sooner from memory than from the caches of several cores. */
#define LEAST_STREAMED_TO_GPU (128 * HY_KIB)

#define RECYCLED_BYTES (64 * HY_KIB)

void hy_pipeline_plan(hy_transfer_t *transfer, hy_copy_row_t row, const hy_ring_memory_t *room)
{
    const size_t usable = hy_round_down(room->bytes, HY_BUFFER_GRAIN) - HY_BUFFER_GRAIN;

    transfer->buffer = hy_min(row.buffer, usable);
    transfer->slices = (transfer->bytes - 1) / transfer->buffer + 1;
    if (transfer->slices > INT32_MAX)
        transfer->helpers = 0; /* More than the crew can count. */
    transfer->count = hy_min(hy_min(row.count, transfer->slices), usable / transfer->buffer);
}

bool hy_pipeline_take_room(hy_transfer_t *transfer, hy_ring_memory_t *room)
{
    const size_t skew = (uintptr_t)transfer->on_gpu % HY_BUFFER_GRAIN;
    const size_t bytes = hy_round_up(
        skew + hy_min(transfer->count * transfer->buffer, transfer->bytes), HY_BUFFER_GRAIN);

    if (bytes > room->bytes - room->used)
        return false;
    transfer->ring = room->start + room->used + skew;
    room->used += bytes;
    return true;
}

static size_t next_start(const hy_ring_memory_t *room)
{
    return room->used < RECYCLED_BYTES ? room->used : 0;
}

void hy_pipeline_recycle(hy_ring_memory_t *room)
{
    room->used = next_start(room);
}

void hy_pipeline_warm(const hy_ring_memory_t *room, size_t bytes)
{
    const size_t start = next_start(room);
    const size_t end = hy_min(start + hy_min(bytes, RECYCLED_BYTES / 2), room->bytes);

    for (size_t offset = start; offset < end; offset += HY_CACHE_LINE)
        hy_prefetch_to_write(room->start + offset);
}

static bool bypasses_caches(const hy_transfer_t *transfer)
{
    return transfer->bytes >=
           (transfer->direction == HY_TO_GPU ? LEAST_STREAMED_TO_GPU : hy_copy_streaming_bytes);
}

static void copy_slice(const hy_transfer_t *transfer, size_t index)
{
    const hy_run_t run = hy_transfer_run(transfer, index, 1);
    const bool fills = transfer->direction == HY_TO_GPU;
    char *dest = fills ? run.staged : run.on_host;
    const char *source = fills ? run.on_host : run.staged;

    if (run.bytes <= HY_COPY_INLINE_BYTES)
        hy_copy(dest, source, run.bytes);
    else
        hy_copy_part(dest, source, run.bytes, bypasses_caches(transfer));
}

/*
 * A thread that waits for the GPU meanwhile takes the destination of some slices into its cache,
 * a little at each call. Returns the offset that it has reached.
 */
static size_t warm(const hy_transfer_t *transfer, size_t offset, size_t first, size_t slices)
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

/* What the caller tells its helpers. */
static struct {
    _Alignas(HY_CACHE_PAIR) _Atomic size_t copyable;
    atomic_bool is_final; /* The mover has given up. */
} notice;

static void help_with_slice(const void *job, size_t index)
{
    size_t warmed = 0;

    for (unsigned spins = 0;; hy_spin(&spins)) {
        const bool is_final = atomic_load_explicit(&notice.is_final, memory_order_acquire);

        if (index < atomic_load_explicit(&notice.copyable, memory_order_acquire))
            break;
        if (is_final)
            return;
        warmed = warm(job, warmed, index, 1);
    }
    copy_slice(job, index);
}

/* A transfer that is running. */
typedef struct {
    hy_progress_t progress;
    size_t copyable, copied; /* Counts of slices, from the first. */
    size_t own;              /* The caller's next slice, if it has one. */
    bool has_own;
    size_t warmed;
} course_t;

static void let_copy(const hy_transfer_t *transfer, course_t *course)
{
    const size_t moved = course->progress.moved;
    const size_t copyable = transfer->direction == HY_TO_GPU
                                ? hy_min(moved + transfer->count, transfer->slices)
                                : moved;

    if (transfer->helpers > 0 && copyable != course->copyable)
        atomic_store_explicit(&notice.copyable, copyable, memory_order_release);
    course->copyable = copyable;
}

/* These two copy at most one slice, so that the mover is seen to in between. */

static void copy_alone(const hy_transfer_t *transfer, course_t *course)
{
    if (course->copied < course->copyable)
        copy_slice(transfer, course->copied++);
    else
        course->warmed = warm(transfer, course->warmed, course->copied, transfer->count);
}

static void copy_with_crew(const hy_transfer_t *transfer, course_t *course)
{
    if (!course->has_own)
        course->own = hy_thread_pool_claim();
    course->has_own = course->own >= course->copyable;
    if (!course->has_own) {
        copy_slice(transfer, course->own);
        hy_thread_pool_mark_done(course->own);
    } else if (course->own < transfer->slices) {
        course->warmed = warm(transfer, course->warmed, course->own, 1);
    }
    course->copied = hy_thread_pool_count_done();
}

static bool see_to_mover(const hy_transfer_t *transfer, hy_copy_backend_t *mover, course_t *course)
{
    const size_t ready = transfer->direction == HY_TO_GPU
                             ? course->copied
                             : hy_min(course->copied + transfer->count, transfer->slices);
    hy_progress_t *progress = &course->progress;

    if (progress->sent < ready && !mover->send(mover, transfer, progress, ready))
        return false;
    return progress->moved == progress->sent || course->copyable == transfer->slices ||
           mover->poll(mover, transfer, progress);
}

static void dismiss_crew(const hy_transfer_t *transfer, const course_t *course)
{
    atomic_store_explicit(&notice.is_final, true, memory_order_release);
    if (course->has_own && course->own < transfer->slices)
        hy_thread_pool_mark_done(course->own);
    hy_thread_pool_cut_short();
}

size_t hy_pipeline_run(const hy_transfer_t *transfer, hy_copy_backend_t *mover)
{
    const bool fills = transfer->direction == HY_TO_GPU, has_crew = transfer->helpers > 0;
    course_t course = {.copyable = fills ? transfer->count : 0};
    const size_t *done = fills ? &course.progress.sent : &course.copied;

    if (has_crew) {
        atomic_store_explicit(&notice.copyable, course.copyable, memory_order_relaxed);
        atomic_store_explicit(&notice.is_final, false, memory_order_relaxed);
        hy_thread_pool_begin(help_with_slice, transfer, (uint32_t)transfer->slices,
                             transfer->helpers);
    }
    for (unsigned spins = 0; *done < transfer->slices;) {
        const size_t before = course.copied;

        if (!see_to_mover(transfer, mover, &course)) {
            if (has_crew)
                dismiss_crew(transfer, &course);
            break;
        }
        let_copy(transfer, &course);
        if (course.copied < transfer->slices)
            (has_crew ? copy_with_crew : copy_alone)(transfer, &course);
        if (course.copied == before && *done < transfer->slices)
            hy_spin(&spins);
    }
    return hy_min(*done * transfer->buffer, transfer->bytes);
}
