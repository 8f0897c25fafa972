/*
 * Requests to other nodes, and their fences and completion. AMOs and small transfers become AM
 * entries, which the target's CPU executes, so an AMO is atomic with respect to those from the
 * target's own node. Other transfers are direct: they use UCX's RMA puts and gets. Where there is
 * no rkey for that, as for GPU memory without GPUDirect, or the NIC cannot register the local
 * operand, they are AM entries with tagged data.
 */
#include "ucx/net.h"

#include "serve.h"
#include "shm/copy.h"
#include "ucx/open_puts.h"
#include "ucx/outstanding.h"
#include "ucx/peers.h"
#include "ucx/progress.h"
#include "ucx/registration.h"
#include "ucx/rkeys.h"
#include "ucx/send.h"
#include "ucx/tagged.h"
#include "ucx/tagged_data.h"

#include <string.h>

/*
 * Flow control: a caller waits while the operations to its peer keep more than this much memory, or
 * while more than this many messages exist for all peers together.
 */
#define MOST_PEER_FOOTPRINT (4 * HY_MIB)
enum { MOST_MESSAGES = 512 };

/* A blocking put with a signal copies a source of up to this size, so as not to wait for UCX. */
#define MOST_BYTES_COPIED HY_MIB

/* Long transfers are split, because each piece that completes shows that the peer is alive. */
#define LARGEST_PIECE (16 * HY_MIB)

enum { REQUESTS_BETWEEN_POLLS = 512 };

/* A request that is being issued, piece by piece. */
typedef struct {
    const char *call;
    hy_peer_t *peer;
    hy_request_t *rest;
    bool has_direct_puts;
    _Atomic int awaited; /* Counts the operations that a blocking caller waits for. */
} transfer_t;

static bool targets_pe(const hy_completion_entry_t *completion_entry, int pe)
{
    return pe == HY_ANY_PE || completion_entry->op->peer->pe == pe;
}

/*
 * Sends or flushes what the completion has for `pe`, up to `sequence`. Returns whether any of that
 * was still outstanding.
 */
static bool push(const char *call, hy_completion_t *completion, uint64_t sequence, int pe)
{
    bool is_any_left = false;

    for (hy_completion_entry_t *completion_entry = TAILQ_FIRST(&completion->entries), *next;
         completion_entry && completion_entry->sequence <= sequence; completion_entry = next) {
        hy_peer_t *peer = completion_entry->op->peer;

        next = TAILQ_NEXT(completion_entry, in_completion);
        if (!targets_pe(completion_entry, pe))
            continue;
        is_any_left = true;
        hy_send_ask_for_ack(call, peer);
        if (completion_entry->op == peer->open_message)
            hy_send_close_message(peer);
        else if (completion_entry->op == peer->open_puts)
            hy_open_puts_flush(call, peer);
    }
    hy_send_progress(call, false);
    return is_any_left;
}

static void await(const char *call, hy_completion_t *completion, uint64_t sequence, int pe)
{
    for (hy_wait_t wait = {0}; push(call, completion, sequence, pe);)
        hy_network_wait_step(call, &wait);
}

/* These two return whether the request may go on. Only a blocking one waits for that. */

static bool follows(const transfer_t *transfer, uint64_t sequence)
{
    const hy_request_t *rest = transfer->rest;

    if (HY_LIKELY(hy_completion_has_reached(rest->completion, sequence)))
        return true;
    if (rest->is_nonblocking)
        return !push(transfer->call, rest->completion, sequence, rest->pe);
    await(transfer->call, rest->completion, sequence, rest->pe);
    return true;
}

static bool has_credits(const transfer_t *transfer)
{
    for (hy_wait_t wait = {0}; HY_UNLIKELY(transfer->peer->footprint > MOST_PEER_FOOTPRINT ||
                                           hy_network.messages > MOST_MESSAGES);
         hy_network_wait_step(transfer->call, &wait))
        if (transfer->rest->is_nonblocking)
            return false;
    return true;
}

static hy_outstanding_t *new_op(transfer_t *transfer, size_t bytes)
{
    return hy_outstanding_new(transfer->call, transfer->peer, bytes,
                              transfer->rest->is_nonblocking ? NULL : &transfer->awaited);
}

/*
 * The message with a nonblocking get or fetching AMO may be held back for coalescing. It needs a
 * completion entry, or a quiet would not find it to send it.
 */
static hy_completion_t *completion_for_fetch(const transfer_t *transfer)
{
    return transfer->rest->is_nonblocking ? transfer->rest->completion : NULL;
}

static void expect_response(transfer_t *transfer, size_t bytes)
{
    hy_outstanding_t *response = new_op(transfer, bytes);

    response->body.data = transfer->rest->local;
    response->body.bytes = bytes;
    STAILQ_INSERT_TAIL(&transfer->peer->awaited_responses, response, in_queue);
    if (transfer->rest->is_nonblocking)
        (void)hy_outstanding_join(response, transfer->rest->completion);
    else
        hy_send_close_message(transfer->peer);
}

static size_t send_as_entry(transfer_t *transfer)
{
    const hy_request_t *rest = transfer->rest;
    const size_t bytes = rest->bytes;
    const hy_am_entry_t entry = {rest->operation == HY_PUT ? HY_AM_PUT : HY_AM_GET, 0,
                                 (uint32_t)bytes, rest->location};

    if (rest->operation == HY_PUT) {
        const size_t signal_bytes = rest->has_signal ? sizeof entry + sizeof rest->operand : 0;

        hy_send_open_message(transfer->call, transfer->peer,
                             hy_am_entry_size(&entry) + signal_bytes, rest->completion);
        hy_copy(hy_send_add_entry(transfer->call, transfer->peer, entry, NULL), rest->local, bytes);
    } else if (rest->operation == HY_GET) {
        hy_send_add_entry(transfer->call, transfer->peer, entry, completion_for_fetch(transfer));
        expect_response(transfer, bytes);
    } else if (rest->local) {
        hy_send_add_atomic(transfer->call, transfer->peer, rest, completion_for_fetch(transfer));
        expect_response(transfer, bytes);
    } else {
        hy_send_add_atomic(transfer->call, transfer->peer, rest, rest->completion);
    }
    return bytes;
}

static void on_piece_done(hy_outstanding_t *op)
{
    if (op->needs_gpu_flush)
        hy_network_flush_gpu_writes();
    op->peer->silent_ticks = 0;
    hy_outstanding_release(op);
}

/* Makes the operation that stands for UCX's use of the local operand, which is then `*local`. */
static hy_outstanding_t *begin_piece(transfer_t *transfer, size_t bytes, void **local)
{
    const hy_request_t *rest = transfer->rest;
    const bool copies = rest->has_signal && !rest->is_nonblocking &&
                        rest->bytes <= MOST_BYTES_COPIED && !rest->is_local_on_gpu;
    hy_outstanding_t *op = copies ? hy_outstanding_new(transfer->call, transfer->peer, bytes, NULL)
                                  : new_op(transfer, 0);

    *local = rest->local;
    if (copies)
        *local = op->copy = memcpy(hy_allocate(transfer->call, 1, bytes), rest->local, bytes);
    else if (rest->is_inline)
        *local = memcpy(&op->request.operand, rest->local, bytes);
    /* A small put completes locally even if the peer is gone, so it is no sign of life. */
    if (rest->operation == HY_GET || bytes == LARGEST_PIECE)
        op->continuation = on_piece_done;
    op->needs_gpu_flush = rest->operation == HY_GET && rest->is_local_on_gpu;
    if (rest->operation == HY_GET)
        (void)hy_outstanding_join(op, rest->completion);
    return op;
}

/* Given the registration, UCX asks CUDA nothing. Shortens `bytes` to the window that has it. */
static ucp_mem_h find_gpu_operand(const transfer_t *transfer, size_t *bytes)
{
    hy_sym_offset_t local = {0};

    (void)hy_region_find(transfer->rest->local, &local);

    const hy_registration_t *window = hy_registration_get(transfer->call, local);
    *bytes = hy_min(*bytes, hy_range_rest(&window->range, local));
    return window->memory;
}

/*
 * Returns 0 if UCX refuses the local operand. It registers that before it sends anything, and a NIC
 * cannot register read-only memory, nor more than ulimit -l allows.
 */
static size_t try_directly(transfer_t *transfer, const hy_rkey_t *remote)
{
    const hy_request_t *rest = transfer->rest;
    hy_peer_t *peer = transfer->peer;
    const uint64_t address = remote->address + (rest->location.offset - remote->range.start.offset);
    size_t bytes = hy_min(hy_min(rest->bytes, hy_range_rest(&remote->range, rest->location)),
                          LARGEST_PIECE - rest->location.offset % LARGEST_PIECE);
    ucp_mem_h on_gpu = rest->is_local_on_gpu ? find_gpu_operand(transfer, &bytes) : NULL;
    void *local;

    hy_send_close_message(peer);
    hy_send_progress(transfer->call, false);

    hy_outstanding_t *op = begin_piece(transfer, bytes, &local);
    ucp_request_param_t parameters = hy_outstanding_parameters(op);
    if (on_gpu) {
        parameters.op_attr_mask |= UCP_OP_ATTR_FIELD_MEMH;
        parameters.memory_type = UCS_MEMORY_TYPE_CUDA;
        parameters.memh = on_gpu;
    }

    ucs_status_ptr_t result =
        rest->operation == HY_GET
            ? hy_ucx.ucp_get_nbx(peer->endpoint, local, bytes, address, remote->rkey, &parameters)
            : hy_ucx.ucp_put_nbx(peer->endpoint, local, bytes, address, remote->rkey, &parameters);
    if (HY_UNLIKELY(UCS_PTR_IS_ERR(result)) && !on_gpu) {
        hy_outstanding_release(op);
        return 0;
    }
    hy_outstanding_track(op, result);
    if (rest->operation == HY_PUT) {
        hy_open_puts_add(transfer->call, peer, rest->completion, remote, address);
        transfer->has_direct_puts = true;
    }
    return bytes;
}

/* The entry has a message of its own, whose number gives the tag and whose ack completes a put. */
static size_t send_with_tagged_data(transfer_t *transfer)
{
    const hy_request_t *rest = transfer->rest;
    const bool is_put = rest->operation == HY_PUT;
    const size_t bytes = hy_min(rest->bytes, HY_SERVER_BUFFER_BYTES);
    hy_peer_t *peer = transfer->peer;
    void *local;

    hy_send_close_message(peer);
    hy_send_add_entry(transfer->call, peer,
                      (hy_am_entry_t){is_put ? HY_AM_TAGGED_PUT : HY_AM_TAGGED_GET, 0,
                                      (uint32_t)bytes, rest->location},
                      is_put ? rest->completion : NULL);
    hy_send_close_message(peer);

    const ucp_tag_t tag = hy_tagged_data_tag(hy_network.boot.pe, peer->pe, peer->sent);
    hy_outstanding_t *op = begin_piece(transfer, bytes, &local);
    hy_send_progress(transfer->call, false);
    hy_tagged_start(op, is_put, local, bytes, tag);
    return bytes;
}

static void send_signal(const transfer_t *transfer)
{
    const hy_request_t signal = hy_signal_request(transfer->rest);

    if (transfer->has_direct_puts) {
        hy_open_puts_signal(transfer->call, transfer->peer, transfer->rest);
    } else {
        hy_send_add_atomic(transfer->call, transfer->peer, &signal, signal.completion);
        hy_send_close_message(transfer->peer);
    }
}

/* Returns the bytes that it has sent, which are 0 if a non-blocking request has to come again. */
static size_t send_piece(transfer_t *transfer)
{
    const hy_request_t *rest = transfer->rest;
    const bool fits_entry = rest->bytes <= HY_AM_ENTRY_MOST_BYTES && !rest->is_local_on_gpu;

    if (!has_credits(transfer))
        return 0;
    if (rest->operation == HY_ATOMIC ||
        (fits_entry && (transfer->peer->coalesces || rest->has_signal)))
        return send_as_entry(transfer);

    const bool allows_rma = hy_peer_allows_rma(transfer->peer, rest->operation);
    const hy_rkey_t *remote = hy_rkey_find(transfer->peer, rest->location);
    if (allows_rma && !remote) {
        hy_rkey_note_miss(transfer->call, transfer->peer, rest->location, fits_entry);
    } else if (allows_rma && remote->rkey) {
        if (!follows(transfer, rest->completion->fenced))
            return 0;

        const size_t sent = try_directly(transfer, remote);
        if (sent > 0)
            return sent;
    }
    return fits_entry ? send_as_entry(transfer) : send_with_tagged_data(transfer);
}

static bool send_pieces(transfer_t *transfer)
{
    hy_request_t *rest = transfer->rest;

    if (!follows(transfer, rest->completion->fenced_direct))
        return false;
    for (size_t done; (done = send_piece(transfer)) < rest->bytes;) {
        if (done == 0)
            return false;
        hy_request_advance(rest, done);
        rest->is_resumed = true;
        hy_send_progress(transfer->call, false);
    }
    return true;
}

static bool submit(const char *call, hy_request_t *request)
{
    static unsigned requests;
    transfer_t transfer;

    hy_network_lock(call);
    transfer.call = call;
    transfer.peer = hy_peer_connected(call, request->pe);
    transfer.rest = request;
    transfer.has_direct_puts = request->is_resumed; /* The earlier pieces may have been direct. */
    atomic_init(&transfer.awaited, 0);

    const bool is_sent = send_pieces(&transfer);
    if (is_sent && request->has_signal)
        send_signal(&transfer);
    hy_send_progress(call, false);
    if (++requests % REQUESTS_BETWEEN_POLLS == 0)
        hy_progress_poll();
    hy_progress_await_count(call, &transfer.awaited, NULL);
    return is_sent;
}

static void fence(const char *call, hy_completion_t *completion)
{
    hy_network_lock(call);
    completion->fenced = atomic_load_explicit(&completion->issued, memory_order_relaxed);
    completion->fenced_direct = completion->direct;
    hy_network_unlock(call);
}

/* Sends the operations that are held back for coalescing, and starts a flush of the RMA puts. */
static void flush(const char *call, hy_completion_t *completion)
{
    hy_network_lock(call);
    push(call, completion, UINT64_MAX, HY_ANY_PE);
    hy_network_unlock_and_wake(call);
}

static void progress(const char *call)
{
    if (atomic_load_explicit(&hy_network_sync.contenders, memory_order_relaxed) == 0 &&
        hy_network_try_lock(call)) {
        hy_progress_poll();
        hy_network_unlock(call);
    }
}

static void wait_for(const char *call, hy_completion_t *completion, int pe)
{
    completion = completion ? completion : &hy_network.shared;

    const uint64_t sequence = hy_completion_issued(completion);
    if (hy_completion_has_reached(completion, sequence))
        return;
    hy_network_lock(call);
    if (pe == HY_ANY_PE) {
        push(call, completion, sequence, pe);
        hy_progress_await_sequence(call, completion, sequence);
    } else {
        await(call, completion, sequence, pe);
        hy_send_progress(call, true);
        hy_network_unlock_and_wake(call);
    }
}

const hy_transport_t hy_net_transport = {
    .submit = submit, .fence = fence, .flush = flush, .progress = progress, .wait = wait_for};

/*
 * UCX reports that a put has arrived only when it is flushed, and never reports that a small tagged
 * message has. So an empty AM follows the tagged messages on their connection, and its ack stands
 * for them.
 */
static void request_acks(const char *call)
{
    for (hy_peer_t *peer = SLIST_FIRST(&hy_network.peers); peer; peer = SLIST_NEXT(peer, in_all)) {
        hy_open_puts_flush(call, peer);
        hy_send_ask_for_ack(call, peer);
        if (peer->has_unacked_tagged)
            (void)hy_send_open_message(call, peer, 0, &hy_network.tagged_acks);
        peer->has_unacked_tagged = false;
    }
    hy_send_close_all();
    hy_send_progress(call, false);
}

bool hy_net_try_sample_traffic(const char *call, hy_traffic_t *traffic)
{
    if (!hy_network_try_lock(call))
        return false;
    /* After the drain, a peer might disconnect before it has sent the ack. */
    if (!hy_network.is_draining)
        request_acks(call);
    *traffic = (hy_traffic_t){hy_network.entries_created,
                              hy_network.entries_completed == hy_network.entries_created};
    hy_network_unlock_and_wake(call);
    return true;
}

void hy_net_drain(const char *call)
{
    hy_network_lock(call);
    hy_network.is_draining = true;
    request_acks(call);
    for (hy_wait_t wait = {0}; hy_network.outstanding_count > 0;)
        hy_network_wait_step(call, &wait);
    hy_network_unlock_and_wake(call);
}
