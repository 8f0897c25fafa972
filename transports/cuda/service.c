#include "cuda/service.h"

#include "cuda/service_instance.h"

/*
 * The kernel's polling evicts the next entries from the posting thread's cache, so that thread
 * prefetches the entry this far ahead.
 */
enum { PREFETCH_DISTANCE = 4 };

/*
 * Confirming takes a fence, so it is deferred, but only for this many bytes, so that the end of an
 * instance does not go unnoticed.
 */
enum { MOST_UNCONFIRMED_BYTES = 65536 };

/* A copy that needs no ring is split into pieces as small as this, to keep all queues busy. */
enum { LEAST_DIRECT_PIECE = 2048 };

/* Identifies a command, which is complete once its queue's completed count exceeds `position`. */
typedef struct {
    const hy_service_instance_t *instance;
    size_t queue;
    uint64_t position;
} command_id_t;

typedef struct {
    hy_service_command_t command;
    size_t queue;
    command_id_t *id; /* Filled in once the command is accepted. */
} pending_t;

/*
 * Commands that have been written, each to a different queue, but that the kernel may never see
 * because it is closing.
 */
static struct {
    size_t count, bytes;
    pending_t commands[HY_COPY_QUEUES];
} unconfirmed;

static command_id_t slice_ids[HY_MOST_BUFFERS];

/* ---- Posting ---- */

/*
 * Writes to the queue's next entry. A `phase_flip` of HY_COMMAND_PHASE_BIT gives the entry the
 * wrong phase, which withdraws the command.
 */
static void write_command(const pending_t *pending, uint64_t phase_flip)
{
    const uint64_t position = hy_service_accepted(hy_service_active, pending->queue);
    const bool is_word = pending->queue == HY_WORD_QUEUE;
    const uint64_t phase = is_word ? HY_COMMAND_PHASE(position, HY_WORD_QUEUE_DEPTH)
                                   : HY_COMMAND_PHASE(position, HY_COPY_QUEUE_DEPTH);
    hy_service_command_t *entry =
        is_word
            ? &hy_service_active->queues->words[position % HY_WORD_QUEUE_DEPTH]
            : &hy_service_active->queues->copies[pending->queue][position % HY_COPY_QUEUE_DEPTH];

    for (size_t i = 0; i < HY_COMMAND_WORDS; i++)
        atomic_store_explicit(hy_shared64(&entry->words[i]),
                              (pending->command.words[i] & ~HY_COMMAND_PHASE_BIT) |
                                  (phase ^ phase_flip),
                              memory_order_release);
    if (is_word)
        hy_prefetch_to_write(&hy_service_active->queues
                                  ->words[(position + PREFETCH_DISTANCE) % HY_WORD_QUEUE_DEPTH]);
}

static bool is_full(hy_service_instance_t *instance, size_t queue)
{
    const uint64_t capacity = queue == HY_WORD_QUEUE ? HY_WORD_QUEUE_DEPTH : HY_COPY_QUEUE_DEPTH;

    if (hy_service_accepted(instance, queue) - instance->cached_completed[queue] < capacity)
        return false;
    instance->cached_completed[queue] = hy_service_completed(instance, queue);
    return hy_service_accepted(instance, queue) - instance->cached_completed[queue] == capacity;
}

static bool write_pending(const pending_t *pending)
{
    for (unsigned spins = 0; is_full(hy_service_active, pending->queue);)
        if (hy_service_spin(hy_service_active, &spins) != CUDA_SUCCESS)
            return false;
    write_command(pending, 0);
    unconfirmed.commands[unconfirmed.count++] = *pending;
    return true;
}

/*
 * Whether the queue's block has done the command or will do it. If not, the command is withdrawn.
 * The caller has fenced since writing it.
 */
static bool is_accepted(const pending_t *pending, bool *is_expiring)
{
    const size_t queue = pending->queue;
    const uint64_t position = hy_service_accepted(hy_service_active, queue),
                   status = hy_service_status(hy_service_active, queue);

    hy_service_active->cached_completed[queue] = status / HY_SERVICE_STATES;
    *is_expiring |= status % HY_SERVICE_STATES != HY_SERVICE_OPEN;
    if (HY_UNLIKELY(!hy_service_is_open((hy_service_state_t)(status % HY_SERVICE_STATES)))) {
        for (unsigned spins = 0; hy_service_state(hy_service_active, queue) != HY_SERVICE_STOPPED;)
            if (hy_service_spin(hy_service_active, &spins) != CUDA_SUCCESS)
                break;
        if (hy_service_completed(hy_service_active, queue) == position) {
            write_command(pending, HY_COMMAND_PHASE_BIT);
            return false;
        }
    }
    *pending->id = (command_id_t){hy_service_active, queue, position};
    atomic_store_explicit(&hy_service_active->accepted[queue], position + 1, memory_order_relaxed);
    return true;
}

/*
 * Leaves unconfirmed only the commands that were withdrawn. The fence orders the commands before
 * the loads of the statuses, and pairs with the fence that a block makes after it publishes
 * CLOSING.
 */
static void confirm_once(void)
{
    const size_t count = unconfirmed.count;
    bool is_expiring = false;

    atomic_thread_fence(memory_order_seq_cst);
    unconfirmed.count = unconfirmed.bytes = 0;
    for (size_t i = 0; i < count; i++)
        if (!is_accepted(&unconfirmed.commands[i], &is_expiring))
            unconfirmed.commands[unconfirmed.count++] = unconfirmed.commands[i];
    hy_service_note_commands(count - unconfirmed.count, unconfirmed.count, is_expiring);
}

/*
 * Commands that are withdrawn from one instance are posted to the next. Returns false if any is
 * still not accepted.
 */
static bool confirm(void)
{
    if (unconfirmed.count > 0)
        confirm_once();
    if (HY_LIKELY(unconfirmed.count == 0))
        return true;
    if (hy_service_deactivate() && hy_service_await_active()) {
        for (size_t i = 0; i < unconfirmed.count; i++)
            write_command(&unconfirmed.commands[i], 0);
        confirm_once();
    }

    const bool all_accepted = unconfirmed.count == 0;
    unconfirmed.count = 0;
    return all_accepted;
}

/* The active instance may change only while no command is unconfirmed. */
static bool post(const pending_t *pending)
{
    if (unconfirmed.count == 0)
        hy_service_await_active();
    if (!hy_service_active)
        return false;
    if (write_pending(pending))
        return true;
    confirm();
    return false;
}

/* ---- Words and copies ---- */

static bool await_response(const hy_service_instance_t *instance, uint64_t *old)
{
    uint64_t halves[2];

    for (size_t i = 0; i < HY_COUNT(halves); i++) {
        _Atomic uint64_t *half = hy_shared64(&instance->queues->response[i]);

        for (unsigned spins = 0; !(halves[i] = atomic_load_explicit(half, memory_order_acquire));)
            if (hy_service_spin(instance, &spins) != CUDA_SUCCESS)
                return false;
    }
    for (size_t i = 0; i < HY_COUNT(halves); i++)
        atomic_store_explicit(hy_shared64(&instance->queues->response[i]), 0, memory_order_relaxed);
    *old = halves[1] << 32 | (uint32_t)halves[0];
    return true;
}

bool hy_service_do_word(const hy_word_operation_t *word)
{
    const uint64_t details = word->size | (uint64_t)word->atomic << HY_COMMAND_ATOMIC_SHIFT |
                             (word->old ? HY_COMMAND_FOR_CPU : 0) |
                             (word->operand & HY_COMMAND_PHASE_BIT ? HY_COMMAND_VALUE_TOP : 0) |
                             (word->compare & HY_COMMAND_PHASE_BIT ? HY_COMMAND_COMPARE_TOP : 0);
    command_id_t id;
    const pending_t pending = {
        {{(uintptr_t)word->address, word->operand, word->compare, details}}, HY_WORD_QUEUE, &id};

    return post(&pending) && confirm() && (!word->old || await_response(id.instance, word->old));
}

/* Copies of the same range use the same queues, and so stay in order. */
static size_t queue_for(const char *range, size_t index)
{
    return (hy_hash((uintptr_t)range, 32) + index) % HY_COPY_QUEUES;
}

static pending_t copy_command(size_t queue, char *dest, const char *source, size_t bytes,
                              bool dest_is_pinned, command_id_t *id)
{
    const uint64_t details = bytes | (dest_is_pinned ? HY_COMMAND_FOR_CPU : 0);

    return (pending_t){{{(uintptr_t)dest, (uintptr_t)source, 0, details}}, queue, id};
}

bool hy_service_copy(char *dest, const char *source, size_t bytes, bool dest_is_pinned)
{
    const size_t piece = hy_round_up((bytes - 1) / HY_COPY_QUEUES + 1, LEAST_DIRECT_PIECE);
    static command_id_t unused;

    for (size_t done = 0; done < bytes; done += piece) {
        const pending_t pending =
            copy_command(queue_for(dest, done / piece), dest + done, source + done,
                         hy_min(piece, bytes - done), dest_is_pinned, &unused);

        if (!post(&pending))
            return false;
    }
    return confirm();
}

/* If some slice is not accepted, all from the first unconfirmed one on count as never sent. */
static bool confirm_slices(hy_progress_t *progress)
{
    const size_t nunconfirmed = unconfirmed.count;

    if (confirm())
        return true;
    progress->sent -= nunconfirmed;
    return false;
}

static bool send_slices(hy_copy_backend_t *self, const hy_transfer_t *transfer,
                        hy_progress_t *progress, size_t end)
{
    const bool is_upload = transfer->direction == HY_TO_GPU;

    (void)self;
    while (progress->sent < end) {
        const hy_slice_span_t span = hy_transfer_span(transfer, progress->sent, 1);
        const pending_t pending = copy_command(
            queue_for(transfer->on_gpu, progress->sent), is_upload ? span.on_gpu : span.staged,
            is_upload ? span.staged : span.on_gpu, span.bytes, !is_upload,
            &slice_ids[progress->sent % HY_MOST_BUFFERS]);
        const size_t nunconfirmed = unconfirmed.count;

        /* Rather than wait at a full queue, the caller goes back to its copying. */
        if (hy_service_active && progress->sent > progress->completed &&
            hy_transfer_needs_completions(transfer) && is_full(hy_service_active, pending.queue))
            break;
        if (!post(&pending)) {
            progress->sent -= nunconfirmed;
            return false;
        }
        progress->sent++;
        unconfirmed.bytes += span.bytes;
        if (unconfirmed.count == HY_COPY_QUEUES && !confirm_slices(progress))
            return false;
    }
    return (progress->sent < transfer->slices && !hy_transfer_needs_completions(transfer) &&
            unconfirmed.bytes < MOST_UNCONFIRMED_BYTES) ||
           confirm_slices(progress);
}

static bool poll_slices(hy_copy_backend_t *self, const hy_transfer_t *transfer,
                        hy_progress_t *progress)
{
    static unsigned spins;
    const size_t before = progress->completed;

    (void)self;
    (void)transfer;
    for (; progress->completed < progress->sent; progress->completed++) {
        const command_id_t *id = &slice_ids[progress->completed % HY_MOST_BUFFERS];

        if (hy_service_completed(id->instance, id->queue) <= id->position)
            break;
    }
    if (progress->completed == before)
        return hy_service_spin(slice_ids[before % HY_MOST_BUFFERS].instance, &spins) ==
               CUDA_SUCCESS;
    spins = 0;
    return true;
}

hy_copy_backend_t hy_service_backend = {send_slices, poll_slices};
