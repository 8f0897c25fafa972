#include "cuda/paths.h"

#include "cuda/driver_copy.h"
#include "cuda/thread_pool.h"
#include "diag/wait.h"

#include <string.h>

/* Beyond this the driver's copy is as quick as one thread and a ring, or quicker. */
#define MOST_BYTES_FOR_ONE_THREAD (128 * HY_KIB)

/* Sleeping helpers come in time for such a copy. A smaller one wakes them for its successors. */
#define LEAST_BYTES_FOR_SLEEPERS (2 * HY_MIB)
enum { ROUSING_GAP_NS = 800000 };

/* After such a pause the caches are cold, and anything added to the driver's work would show. */
enum { LONE_GAP_NS = 2000000 };

/* The GPU's copy engines start later than the agent, but move more once they have. */
#define MOST_DIRECT_BYTES_FOR_AGENT (128 * HY_KIB)

/* So much of a source can come from memory while the driver says what kind that is. */
enum { FETCHED_EARLY = 1024 };

static atomic_bool is_free;

/* The holder's. */
static hy_dma_t *dma;
static hy_ring_memory_t room;
static uint64_t released_at, since_last;

/* Counts of the times that work was left on the stream. */
static _Atomic uint64_t stream_used, stream_settled;

static bool try_hold(void)
{
    if (!atomic_load_explicit(&is_free, memory_order_relaxed) ||
        !atomic_exchange_explicit(&is_free, false, memory_order_acquire))
        return false;
    since_last = hy_nanoseconds() - released_at;
    return true;
}

/* A second look at the clock would be a good part of a word's time. */
static void release(bool was_instant)
{
    released_at = was_instant ? released_at + since_last : hy_nanoseconds();
    atomic_store_explicit(&is_free, true, memory_order_release);
}

/* ---- Completion ---- */

static bool stream_is_settled(void)
{
    return atomic_load_explicit(&stream_settled, memory_order_acquire) ==
           atomic_load_explicit(&stream_used, memory_order_relaxed);
}

static void note_stream_use(void)
{
    atomic_fetch_add_explicit(&stream_used, 1, memory_order_release);
}

static CUresult settle_stream(void)
{
    const uint64_t uses = atomic_load_explicit(&stream_used, memory_order_acquire);
    hy_cuda_guard_t visit;

    if (HY_LIKELY(uses == atomic_load_explicit(&stream_settled, memory_order_acquire)))
        return CUDA_SUCCESS;

    CUresult result = hy_cuda_guard_enter(hy_cuda_context, &visit);
    if (result == CUDA_SUCCESS)
        result = hy_cuda_guard_leave(visit, hy_cuda.cuStreamSynchronize(dma->stream));
    if (result == CUDA_SUCCESS)
        atomic_store_explicit(&stream_settled, uses, memory_order_release);
    return result;
}

CUresult hy_paths_settle(void)
{
    const CUresult result = hy_service_flush();

    return result == CUDA_SUCCESS ? settle_stream() : result;
}

/* ---- The holder's choices ---- */

/* These two leave work under way on one path only, which keeps it in sequence. */

static bool takes_agent(size_t bytes)
{
    return hy_service_is_worth_trying(bytes, since_last) && settle_stream() == CUDA_SUCCESS;
}

static bool enter_stream(hy_cuda_guard_t *visit)
{
    return hy_service_flush() == CUDA_SUCCESS &&
           hy_cuda_guard_enter(hy_cuda_context, visit) == CUDA_SUCCESS;
}

/* What goes wrong here stays wrong, and is reported by the next call of the driver. */
static void leave_stream(hy_cuda_guard_t visit, bool has_left_work)
{
    if (has_left_work)
        note_stream_use();
    (void)hy_cuda_guard_leave(visit, CUDA_SUCCESS);
}

static bool take_room(hy_transfer_t *transfer)
{
    if (hy_service_is_flushed() && stream_is_settled())
        hy_pipeline_recycle(&room);
    if (hy_pipeline_take_room(transfer, &room))
        return true;
    if (hy_paths_settle() != CUDA_SUCCESS)
        return false;
    room.used = 0;
    return hy_pipeline_take_room(transfer, &room);
}

/* Returns how many helpers can be counted on. */
static size_t call_helpers(const char *call, size_t wanted, size_t bytes)
{
    if (wanted == 0)
        return 0;
    if (bytes >= LEAST_BYTES_FOR_SLEEPERS || hy_thread_pool_is_awake())
        return hy_thread_pool_wake(call, wanted);
    if (since_last < ROUSING_GAP_NS)
        hy_thread_pool_wake(call, wanted);
    return 0;
}

/* The next four return how many bytes they have dealt with, from the first. */

static size_t stage_for_agent(const hy_transfer_t *transfer)
{
    const size_t done = hy_pipeline_run(transfer, &hy_service_backend);

    if (transfer->direction == HY_TO_GPU && transfer->helpers == 0)
        hy_pipeline_warm(&room, transfer->bytes);
    return done;
}

static size_t stage_for_dma(const hy_transfer_t *transfer)
{
    hy_cuda_guard_t visit;

    if (!enter_stream(&visit))
        return 0;

    const size_t done = hy_pipeline_run(transfer, &dma->mover);
    leave_stream(visit, transfer->direction == HY_TO_GPU || done < transfer->bytes);
    return done;
}

static size_t stage(const char *call, const hy_gpu_copy_t *copy, bool asks_agent)
{
    const bool fills = copy->dest_kind == HY_ON_GPU;
    hy_transfer_t transfer = {.direction = fills ? HY_TO_GPU : HY_FROM_GPU,
                              .on_host = fills ? (char *)copy->source : copy->dest,
                              .on_gpu = fills ? copy->dest : (char *)copy->source,
                              .bytes = copy->bytes};
    const hy_copy_row_t row = hy_copy_row(transfer.direction, copy->bytes);

    if (!room.start)
        return 0;
    transfer.helpers = call_helpers(call, row.helpers, copy->bytes);
    if (row.helpers > 0 && transfer.helpers == 0 && copy->bytes > MOST_BYTES_FOR_ONE_THREAD)
        return 0;
    hy_pipeline_plan(&transfer, row, &room);

    const bool has_agent =
        asks_agent && transfer.buffer <= HY_LARGEST_COPY_ORDER && takes_agent(copy->bytes);
    if (!take_room(&transfer))
        return 0;
    return has_agent ? stage_for_agent(&transfer) : stage_for_dma(&transfer);
}

static size_t move_directly(const hy_gpu_copy_t *copy)
{
    hy_cuda_guard_t visit;

    if (copy->bytes <= MOST_DIRECT_BYTES_FOR_AGENT &&
        ((uintptr_t)copy->dest - (uintptr_t)copy->source) % HY_SERVICE_UNIT == 0 &&
        takes_agent(copy->bytes)) {
        const bool is_taken =
            hy_service_copy(copy->dest, copy->source, copy->bytes, copy->dest_kind == HY_PINNED);

        return is_taken && (copy->keeps_operands || hy_service_flush() == CUDA_SUCCESS)
                   ? copy->bytes
                   : 0;
    }
    if (!copy->keeps_operands || !enter_stream(&visit))
        return 0;

    const CUresult result = hy_cuda.cuMemcpyAsync(
        hy_cuda_address(copy->dest), hy_cuda_address(copy->source), copy->bytes, dma->stream);
    leave_stream(visit, true);
    return result == CUDA_SUCCESS ? copy->bytes : 0;
}

/* The word travels in the order itself, or in its answer. */
static bool move_word(const hy_gpu_copy_t *copy)
{
    const bool stores = copy->dest_kind == HY_ON_GPU;
    uint64_t old;
    const hy_word_order_t word = {.atomic = stores ? HALYARD_ATOMIC_SET : HALYARD_ATOMIC_FETCH,
                                  .address = stores ? copy->dest : (char *)copy->source,
                                  .size = copy->bytes,
                                  .operand =
                                      stores ? halyard_word_from(copy->source, copy->bytes) : 0,
                                  .old = stores ? NULL : &old};

    if (!takes_agent(copy->bytes) || !hy_service_do_word(&word))
        return false;
    if (!stores)
        memcpy(copy->dest, &old, copy->bytes);
    return true;
}

static size_t begin_copy(const char *call, hy_gpu_copy_t *copy)
{
    if (since_last > LONE_GAP_NS && copy->bytes < LEAST_BYTES_FOR_SLEEPERS && !copy->keeps_operands)
        return 0;
    if (copy->dest_kind == HY_UNKNOWN_KIND)
        copy->dest_kind = hy_operand_kind(copy->dest, copy->source, copy->bytes);
    if (copy->dest_kind == HY_ON_GPU)
        for (size_t i = 0; i < hy_min(copy->bytes, FETCHED_EARLY); i += HY_CACHE_LINE)
            __builtin_prefetch(copy->source + i, 0, 2);
    if (copy->source_kind == HY_UNKNOWN_KIND)
        copy->source_kind = hy_operand_kind(copy->source, copy->dest, copy->bytes);

    const hy_memory_kind_t to = copy->dest_kind, from = copy->source_kind;
    if (to == HY_FOREIGN || from == HY_FOREIGN)
        return 0;
    if (to != from && hy_is_word(to == HY_ON_GPU ? copy->dest : copy->source, copy->bytes))
        return move_word(copy) ? copy->bytes : stage(call, copy, false);
    return to == HY_PAGEABLE || from == HY_PAGEABLE ? stage(call, copy, true) : move_directly(copy);
}

/* ---- Operations ---- */

CUresult hy_paths_copy(const char *call, hy_gpu_copy_t *copy)
{
    const bool holds = try_hold();
    const size_t done = holds ? begin_copy(call, copy) : 0;
    CUresult result = CUDA_SUCCESS;

    if (done < copy->bytes)
        result = hy_service_flush();
    if (done < copy->bytes && result == CUDA_SUCCESS)
        result = hy_driver_copy(copy->dest + done, copy->source + done, copy->bytes - done);
    if (holds)
        release(done == copy->bytes && done <= sizeof(uint64_t) && !hy_service_is_flushed());
    return result;
}

bool hy_paths_try_word(const hy_word_order_t *word)
{
    if (!try_hold())
        return false;

    const bool is_taken = takes_agent(word->size) && hy_service_do_word(word);
    release(true);
    return is_taken;
}

void hy_paths_open(hy_dma_t *its_dma, hy_ring_memory_t its_room)
{
    dma = its_dma;
    room = its_room;
    atomic_store_explicit(&is_free, true, memory_order_release);
}

void hy_paths_close(void)
{
    for (unsigned spins = 0; !try_hold();)
        hy_spin(&spins);
    atomic_store_explicit(&stream_used, 0, memory_order_relaxed);
    atomic_store_explicit(&stream_settled, 0, memory_order_relaxed);
}
