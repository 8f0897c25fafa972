#include "cuda/service_instance.h"

/* The agent's looks take the next cells out of the poster's cache, which fetches them back. */
enum { CELLS_AHEAD = 4 };

/* Confirming takes a fence, so it is put off; but not for so long that a shift ends unnoticed. */
enum { MOST_UNCONFIRMED_BYTES = 65536 };

/* So small a piece keeps all lanes busy with a copy that needs no ring. */
enum { LEAST_DIRECT_PIECE = 2048 };

/* It is done when its lane's count has passed `position`. */
typedef struct {
    const hy_shift_t *shift;
    size_t lane;
    uint64_t position;
} ticket_t;

typedef struct {
    hy_service_command_t order;
    size_t lane;
    ticket_t *ticket; /* Filled in once the order is taken. */
} draft_t;

/* Orders that have been written, each to another lane, but that the agent may never see. */
static struct {
    size_t count, bytes;
    draft_t drafts[HY_COPY_LANES];
} unconfirmed;

static ticket_t slice_tickets[HY_MOST_BUFFERS];

/* ---- Posting ---- */

/* To the lane's next cell. With the wrong lap, that takes it back. */
static void write_order(const draft_t *draft, uint64_t wrong_lap)
{
    const uint64_t position = hy_lane_taken(hy_serving_shift, draft->lane);
    const bool is_word = draft->lane == HY_WORD_LANE;
    const uint64_t lap =
        is_word ? HY_ORDER_LAP(position, HY_WORD_ORDERS) : HY_ORDER_LAP(position, HY_COPY_ORDERS);
    hy_service_command_t *cell =
        is_word ? &hy_serving_shift->mailbox->words[position % HY_WORD_ORDERS]
                : &hy_serving_shift->mailbox->copies[draft->lane][position % HY_COPY_ORDERS];

    for (size_t i = 0; i < HY_ORDER_WORDS; i++)
        atomic_store_explicit(hy_shared64(&cell->words[i]),
                              (draft->order.words[i] & ~HY_ORDER_LAP_BIT) | (lap ^ wrong_lap),
                              memory_order_release);
    if (is_word)
        hy_prefetch_to_write(
            &hy_serving_shift->mailbox->words[(position + CELLS_AHEAD) % HY_WORD_ORDERS]);
}

static bool is_full(hy_shift_t *shift, size_t lane)
{
    const uint64_t capacity = lane == HY_WORD_LANE ? HY_WORD_ORDERS : HY_COPY_ORDERS;

    if (hy_lane_taken(shift, lane) - shift->known_done[lane] < capacity)
        return false;
    shift->known_done[lane] = hy_lane_done(shift, lane);
    return hy_lane_taken(shift, lane) - shift->known_done[lane] == capacity;
}

static bool write_draft(const draft_t *draft)
{
    for (unsigned spins = 0; is_full(hy_serving_shift, draft->lane);)
        if (hy_shift_bear_with(hy_serving_shift, &spins) != CUDA_SUCCESS)
            return false;
    write_order(draft, 0);
    unconfirmed.drafts[unconfirmed.count++] = *draft;
    return true;
}

/* After the fence: whether the lane has done the draft or will. If not, it is taken back. */
static bool is_accepted(const draft_t *draft, bool *is_fading)
{
    const size_t lane = draft->lane;
    const uint64_t position = hy_lane_taken(hy_serving_shift, lane),
                   status = hy_lane_status(hy_serving_shift, lane);

    hy_serving_shift->known_done[lane] = status / HY_LANE_STATES;
    *is_fading |= status % HY_LANE_STATES != HY_LANE_OPEN;
    if (HY_UNLIKELY(!hy_lane_listens((hy_lane_state_t)(status % HY_LANE_STATES)))) {
        for (unsigned spins = 0; hy_lane_state(hy_serving_shift, lane) != HY_LANE_OUT;)
            if (hy_shift_bear_with(hy_serving_shift, &spins) != CUDA_SUCCESS)
                break;
        if (hy_lane_done(hy_serving_shift, lane) == position) {
            write_order(draft, HY_ORDER_LAP_BIT);
            return false;
        }
    }
    *draft->ticket = (ticket_t){hy_serving_shift, lane, position};
    atomic_store_explicit(&hy_serving_shift->taken[lane], position + 1, memory_order_relaxed);
    return true;
}

/* Leaves unconfirmed only those that were taken back. */
static void confirm_once(void)
{
    const size_t count = unconfirmed.count;
    bool is_fading = false;

    atomic_thread_fence(memory_order_seq_cst);
    unconfirmed.count = unconfirmed.bytes = 0;
    for (size_t i = 0; i < count; i++)
        if (!is_accepted(&unconfirmed.drafts[i], &is_fading))
            unconfirmed.drafts[unconfirmed.count++] = unconfirmed.drafts[i];
    hy_shifts_note_orders(count - unconfirmed.count, unconfirmed.count, is_fading);
}

/* Those that one shift gives back are offered to the next. False if any is left over. */
static bool confirm(void)
{
    if (unconfirmed.count > 0)
        confirm_once();
    if (HY_LIKELY(unconfirmed.count == 0))
        return true;
    if (hy_shifts_relieve() && hy_shifts_await_service()) {
        for (size_t i = 0; i < unconfirmed.count; i++)
            write_order(&unconfirmed.drafts[i], 0);
        confirm_once();
    }

    const bool is_taken = unconfirmed.count == 0;
    unconfirmed.count = 0;
    return is_taken;
}

/* The shift can change only while nothing is unconfirmed. */
static bool post(const draft_t *draft)
{
    if (unconfirmed.count == 0)
        hy_shifts_await_service();
    if (!hy_serving_shift)
        return false;
    if (write_draft(draft))
        return true;
    confirm();
    return false;
}

/* ---- Words and copies ---- */

static bool await_answer(const hy_shift_t *shift, uint64_t *old)
{
    uint64_t halves[2];

    for (size_t i = 0; i < HY_COUNT(halves); i++) {
        _Atomic uint64_t *half = hy_shared64(&shift->mailbox->answer[i]);

        for (unsigned spins = 0; !(halves[i] = atomic_load_explicit(half, memory_order_acquire));)
            if (hy_shift_bear_with(shift, &spins) != CUDA_SUCCESS)
                return false;
    }
    for (size_t i = 0; i < HY_COUNT(halves); i++)
        atomic_store_explicit(hy_shared64(&shift->mailbox->answer[i]), 0, memory_order_relaxed);
    *old = halves[1] << 32 | (uint32_t)halves[0];
    return true;
}

bool hy_service_do_word(const hy_word_order_t *word)
{
    const uint64_t details = word->size | (uint64_t)word->atomic << HY_ORDER_ATOMIC_SHIFT |
                             (word->old ? HY_ORDER_FOR_CPU : 0) |
                             (word->operand & HY_ORDER_LAP_BIT ? HY_ORDER_VALUE_TOP : 0) |
                             (word->compare & HY_ORDER_LAP_BIT ? HY_ORDER_COMPARE_TOP : 0);
    ticket_t ticket;
    const draft_t draft = {
        {{(uintptr_t)word->address, word->operand, word->compare, details}}, HY_WORD_LANE, &ticket};

    return post(&draft) && confirm() && (!word->old || await_answer(ticket.shift, word->old));
}

/* Copies of one range take the same lanes, and so stay in sequence. */
static size_t lane_for(const char *range, size_t index)
{
    return (hy_hash((uintptr_t)range, 32) + index) % HY_COPY_LANES;
}

static draft_t draft_copy(size_t lane, char *dest, const char *source, size_t bytes,
                          bool dest_is_pinned, ticket_t *ticket)
{
    const uint64_t details = bytes | (dest_is_pinned ? HY_ORDER_FOR_CPU : 0);

    return (draft_t){{{(uintptr_t)dest, (uintptr_t)source, 0, details}}, lane, ticket};
}

bool hy_service_copy(char *dest, const char *source, size_t bytes, bool dest_is_pinned)
{
    const size_t piece = hy_round_up((bytes - 1) / HY_COPY_LANES + 1, LEAST_DIRECT_PIECE);
    static ticket_t unused;

    for (size_t done = 0; done < bytes; done += piece) {
        const draft_t draft = draft_copy(lane_for(dest, done / piece), dest + done, source + done,
                                         hy_min(piece, bytes - done), dest_is_pinned, &unused);

        if (!post(&draft))
            return false;
    }
    return confirm();
}

/* If some slice was not taken, those from the first unconfirmed one on count as never sent. */
static bool confirm_slices(hy_progress_t *progress)
{
    const size_t doubtful = unconfirmed.count;

    if (confirm())
        return true;
    progress->sent -= doubtful;
    return false;
}

static bool send_slices(hy_copy_backend_t *self, const hy_transfer_t *transfer,
                        hy_progress_t *progress, size_t end)
{
    const bool fills = transfer->direction == HY_TO_GPU;

    (void)self;
    while (progress->sent < end) {
        const hy_run_t run = hy_transfer_run(transfer, progress->sent, 1);
        const draft_t draft =
            draft_copy(lane_for(transfer->on_gpu, progress->sent), fills ? run.on_gpu : run.staged,
                       fills ? run.staged : run.on_gpu, run.bytes, !fills,
                       &slice_tickets[progress->sent % HY_MOST_BUFFERS]);
        const size_t doubtful = unconfirmed.count;

        /* Rather than wait at a full lane, the caller goes back to its copying. */
        if (hy_serving_shift && progress->sent > progress->moved &&
            hy_transfer_awaits_arrivals(transfer) && is_full(hy_serving_shift, draft.lane))
            break;
        if (!post(&draft)) {
            progress->sent -= doubtful;
            return false;
        }
        progress->sent++;
        unconfirmed.bytes += run.bytes;
        if (unconfirmed.count == HY_COPY_LANES && !confirm_slices(progress))
            return false;
    }
    return (progress->sent < transfer->slices && !hy_transfer_awaits_arrivals(transfer) &&
            unconfirmed.bytes < MOST_UNCONFIRMED_BYTES) ||
           confirm_slices(progress);
}

static bool poll_slices(hy_copy_backend_t *self, const hy_transfer_t *transfer,
                        hy_progress_t *progress)
{
    static unsigned spins;
    const size_t before = progress->moved;

    (void)self;
    (void)transfer;
    for (; progress->moved < progress->sent; progress->moved++) {
        const ticket_t *ticket = &slice_tickets[progress->moved % HY_MOST_BUFFERS];

        if (hy_lane_done(ticket->shift, ticket->lane) <= ticket->position)
            break;
    }
    if (progress->moved == before)
        return hy_shift_bear_with(slice_tickets[before % HY_MOST_BUFFERS].shift, &spins) ==
               CUDA_SUCCESS;
    spins = 0;
    return true;
}

hy_copy_backend_t hy_service_backend = {send_slices, poll_slices};
