#include "cuda/paths.h"

#include "cuda/driver_copy.h"
#include "cuda/service_instance.h"
#include "cuda/thread_pool.h"
#include "diag/wait.h"

#include <string.h>

/* Beyond this the driver's copy is as quick as one thread and a ring, or quicker. */
#define MOST_BYTES_FOR_ONE_THREAD (128 * HY_KIB)

/*
 * Sleeping workers wake in time to help with a copy of this size. A smaller copy only wakes them
 * for later copies, and only if it follows the previous call within WAKE_GAP_NS.
 */
#define LEAST_BYTES_TO_AWAIT_WORKERS (2 * HY_MIB)
enum { WAKE_GAP_NS = 800000 };

/*
 * After a pause this long the caches are cold, and any work added to the driver's would be
 * measurable, so the driver does the copy.
 */
enum { ISOLATED_GAP_NS = 2000000 };

/* The GPU's copy engines start later than the service kernel, but have more bandwidth. */
#define MOST_DIRECT_BYTES_FOR_SERVICE (128 * HY_KIB)

/* This much of a source can be prefetched while the driver looks up its kind of memory. */
enum { PREFETCH_BYTES = 1024 };

static atomic_bool is_free;

/* The lock, is_free, guards these. */
static hy_dma_t *dma;
static hy_ring_memory_t ring_memory;
static uint64_t released_at, since_last;

/* How often work was left outstanding on the stream, and that count at the latest flush. */
static _Atomic uint64_t stream_used, stream_flushed;

static bool try_lock(void)
{
    if (!atomic_load_explicit(&is_free, memory_order_relaxed) ||
        !atomic_exchange_explicit(&is_free, false, memory_order_acquire))
        return false;
    since_last = hy_nanoseconds() - released_at;
    return true;
}

/*
 * If `was_instant`, the time of locking is reused: reading the clock again would be a good part of
 * the cost of an operation on a word.
 */
static void unlock(bool was_instant)
{
    released_at = was_instant ? released_at + since_last : hy_nanoseconds();
    atomic_store_explicit(&is_free, true, memory_order_release);
}

/* ---- Completion ---- */

static bool stream_is_flushed(void)
{
    return atomic_load_explicit(&stream_flushed, memory_order_acquire) ==
           atomic_load_explicit(&stream_used, memory_order_relaxed);
}

static void note_stream_use(void)
{
    atomic_fetch_add_explicit(&stream_used, 1, memory_order_release);
}

static CUresult flush_stream(void)
{
    const uint64_t uses = atomic_load_explicit(&stream_used, memory_order_acquire);
    hy_cuda_guard_t guard;

    if (HY_LIKELY(uses == atomic_load_explicit(&stream_flushed, memory_order_acquire)))
        return CUDA_SUCCESS;

    CUresult result = hy_cuda_guard_enter(hy_cuda_context, &guard);
    if (result == CUDA_SUCCESS)
        result = hy_cuda_guard_leave(guard, hy_cuda.cuStreamSynchronize(dma->stream));
    if (result == CUDA_SUCCESS)
        atomic_store_explicit(&stream_flushed, uses, memory_order_release);
    return result;
}

CUresult hy_paths_flush(void)
{
    const CUresult result = hy_service_flush();

    return result == CUDA_SUCCESS ? flush_stream() : result;
}

/* ---- Choosing a path, under the lock ---- */

/*
 * Each of the next two functions flushes the other's path first. Work is thus outstanding on only
 * one path at a time, which keeps operations in order.
 */

static bool prepare_service(size_t bytes)
{
    return hy_service_is_worth_trying(bytes, since_last) && flush_stream() == CUDA_SUCCESS;
}

static bool enter_stream(hy_cuda_guard_t *guard)
{
    return hy_service_flush() == CUDA_SUCCESS &&
           hy_cuda_guard_enter(hy_cuda_context, guard) == CUDA_SUCCESS;
}

/* An error here is sticky, so the next driver call reports it. */
static void leave_stream(hy_cuda_guard_t guard, bool has_outstanding_work)
{
    if (has_outstanding_work)
        note_stream_use();
    (void)hy_cuda_guard_leave(guard, CUDA_SUCCESS);
}

static bool allocate_ring(hy_transfer_t *transfer)
{
    if (hy_service_is_flushed() && stream_is_flushed())
        hy_pipeline_recycle(&ring_memory);
    if (hy_pipeline_allocate_ring(transfer, &ring_memory))
        return true;
    if (hy_paths_flush() != CUDA_SUCCESS)
        return false;
    ring_memory.used = 0;
    return hy_pipeline_allocate_ring(transfer, &ring_memory);
}

/* Returns how many workers will be awake in time for this copy. */
static size_t wake_workers(const char *call, size_t wanted, size_t bytes)
{
    if (wanted == 0)
        return 0;
    if (bytes >= LEAST_BYTES_TO_AWAIT_WORKERS || hy_thread_pool_is_awake())
        return hy_thread_pool_wake(call, wanted);
    if (since_last < WAKE_GAP_NS)
        hy_thread_pool_wake(call, wanted);
    return 0;
}

/* The next four return the length of the prefix that they have copied or left outstanding. */

static size_t stage_with_service(const hy_transfer_t *transfer)
{
    const size_t done = hy_pipeline_run(transfer, &hy_service_backend);

    if (transfer->direction == HY_TO_GPU && transfer->workers == 0)
        hy_pipeline_prefetch_ring(&ring_memory, transfer->bytes);
    return done;
}

static size_t stage_with_dma(const hy_transfer_t *transfer)
{
    hy_cuda_guard_t guard;

    if (!enter_stream(&guard))
        return 0;

    const size_t done = hy_pipeline_run(transfer, &dma->backend);
    leave_stream(guard, transfer->direction == HY_TO_GPU || done < transfer->bytes);
    return done;
}

static size_t stage(const char *call, const hy_gpu_copy_t *copy, bool may_use_service)
{
    const bool is_upload = copy->dest_kind == HY_ON_GPU;
    hy_transfer_t transfer = {.direction = is_upload ? HY_TO_GPU : HY_FROM_GPU,
                              .on_host = is_upload ? (char *)copy->source : copy->dest,
                              .on_gpu = is_upload ? copy->dest : (char *)copy->source,
                              .bytes = copy->bytes};
    const hy_copy_row_t row = hy_copy_row(transfer.direction, copy->bytes);

    if (!ring_memory.start)
        return 0;
    transfer.workers = wake_workers(call, row.workers, copy->bytes);
    if (row.workers > 0 && transfer.workers == 0 && copy->bytes > MOST_BYTES_FOR_ONE_THREAD)
        return 0;
    hy_pipeline_plan(&transfer, row, &ring_memory);

    const bool uses_service = may_use_service && transfer.buffer <= HY_LARGEST_COPY_COMMAND &&
                              prepare_service(copy->bytes);
    if (!allocate_ring(&transfer))
        return 0;
    return uses_service ? stage_with_service(&transfer) : stage_with_dma(&transfer);
}

static size_t copy_directly(const hy_gpu_copy_t *copy)
{
    hy_cuda_guard_t guard;

    if (copy->bytes <= MOST_DIRECT_BYTES_FOR_SERVICE &&
        ((uintptr_t)copy->dest - (uintptr_t)copy->source) % HY_SERVICE_UNIT == 0 &&
        prepare_service(copy->bytes)) {
        const bool is_accepted =
            hy_service_copy(copy->dest, copy->source, copy->bytes, copy->dest_kind == HY_PINNED);

        return is_accepted && (copy->is_nonblocking || hy_service_flush() == CUDA_SUCCESS)
                   ? copy->bytes
                   : 0;
    }
    if (!copy->is_nonblocking || !enter_stream(&guard))
        return 0;

    const CUresult result = hy_cuda.cuMemcpyAsync(
        hy_cuda_address(copy->dest), hy_cuda_address(copy->source), copy->bytes, dma->stream);
    leave_stream(guard, true);
    return result == CUDA_SUCCESS ? copy->bytes : 0;
}

/* The word travels in the command itself, or in the response. */
static bool copy_word(const hy_gpu_copy_t *copy)
{
    const bool stores = copy->dest_kind == HY_ON_GPU;
    uint64_t old;
    const hy_word_operation_t word = {.atomic = stores ? HALYARD_ATOMIC_SET : HALYARD_ATOMIC_FETCH,
                                      .address = stores ? copy->dest : (char *)copy->source,
                                      .size = copy->bytes,
                                      .operand =
                                          stores ? halyard_word_from(copy->source, copy->bytes) : 0,
                                      .old = stores ? NULL : &old};

    if (!prepare_service(copy->bytes) || !hy_service_do_word(&word))
        return false;
    if (!stores)
        memcpy(copy->dest, &old, copy->bytes);
    return true;
}

static size_t begin_copy(const char *call, hy_gpu_copy_t *copy)
{
    if (since_last > ISOLATED_GAP_NS && copy->bytes < LEAST_BYTES_TO_AWAIT_WORKERS &&
        !copy->is_nonblocking)
        return 0;
    if (copy->dest_kind == HY_UNKNOWN_KIND)
        copy->dest_kind = hy_operand_kind(copy->dest, copy->source, copy->bytes);
    if (copy->dest_kind == HY_ON_GPU)
        for (size_t i = 0; i < hy_min(copy->bytes, PREFETCH_BYTES); i += HY_CACHE_LINE)
            __builtin_prefetch(copy->source + i, 0, 2);
    if (copy->source_kind == HY_UNKNOWN_KIND)
        copy->source_kind = hy_operand_kind(copy->source, copy->dest, copy->bytes);

    const hy_memory_kind_t to = copy->dest_kind, from = copy->source_kind;
    if (to == HY_DRIVER_ONLY || from == HY_DRIVER_ONLY)
        return 0;
    if (to != from && hy_is_word(to == HY_ON_GPU ? copy->dest : copy->source, copy->bytes))
        return copy_word(copy) ? copy->bytes : stage(call, copy, false);
    return to == HY_PAGEABLE || from == HY_PAGEABLE ? stage(call, copy, true) : copy_directly(copy);
}

/* ---- Operations ---- */

CUresult hy_paths_copy(const char *call, hy_gpu_copy_t *copy)
{
    const bool has_lock = try_lock();
    const size_t done = has_lock ? begin_copy(call, copy) : 0;
    CUresult result = CUDA_SUCCESS;

    if (done < copy->bytes)
        result = hy_service_flush();
    if (done < copy->bytes && result == CUDA_SUCCESS)
        result = hy_driver_copy(copy->dest + done, copy->source + done, copy->bytes - done);
    if (has_lock)
        unlock(done == copy->bytes && done <= sizeof(uint64_t) && !hy_service_is_flushed());
    return result;
}

bool hy_paths_try_word(const hy_word_operation_t *word)
{
    if (!try_lock())
        return false;

    const bool is_accepted = prepare_service(word->size) && hy_service_do_word(word);
    unlock(true);
    return is_accepted;
}

void hy_paths_open(hy_dma_t *its_dma, hy_ring_memory_t its_ring_memory)
{
    dma = its_dma;
    ring_memory = its_ring_memory;
    atomic_store_explicit(&is_free, true, memory_order_release);
}

void hy_paths_close(void)
{
    for (unsigned spins = 0; !try_lock();)
        hy_spin(&spins);
    atomic_store_explicit(&stream_used, 0, memory_order_relaxed);
    atomic_store_explicit(&stream_flushed, 0, memory_order_relaxed);
}
