/*
 * Requests to other nodes, and their fences and completion. AMOs and small transfers become AM
 * entries, which the target's CPU executes, so an AMO is atomic with respect to those from the
 * target's own node. Other transfers are direct: they use UCX's RMA puts and gets.
 */
#include "ucx/net.h"

#include "shm/copy.h"
#include "ucx/outstanding.h"
#include "ucx/peers.h"
#include "ucx/progress.h"
#include "ucx/rkeys.h"
#include "ucx/send.h"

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
    hy_request_t rest;
    ucs_memory_type_t local_type;
    bool has_direct_puts;
    _Atomic int awaited; /* Counts the operations that a blocking caller waits for. */
} transfer_t;

static void flush_puts(hy_peer_t *peer)
{
    hy_outstanding_t *puts = peer->open_puts;

    if (!puts)
        return;

    ucp_request_param_t parameters = hy_outstanding_parameters(puts);
    peer->open_puts = NULL;
    hy_outstanding_track(puts, hy_ucx.ucp_ep_flush_nbx(peer->endpoint, &parameters));
}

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
        if (completion_entry->op == peer->open_message)
            hy_send_close_message(peer);
        else if (completion_entry->op == peer->open_puts)
            flush_puts(peer);
    }
    hy_send_progress(call, false);
    return is_any_left;
}

static void await(const char *call, hy_completion_t *completion, uint64_t sequence, int pe)
{
    if (HY_LIKELY(atomic_load_explicit(&completion->completed, memory_order_acquire) >= sequence))
        return;
    for (hy_wait_t wait = {0}; push(call, completion, sequence, pe);)
        hy_network_wait_step(call, &wait);
}

static void await_credits(const char *call, hy_peer_t *peer)
{
    for (hy_wait_t wait = {0};
         HY_UNLIKELY(peer->footprint > MOST_PEER_FOOTPRINT || hy_network.messages > MOST_MESSAGES);)
        hy_network_wait_step(call, &wait);
}

static hy_outstanding_t *new_op(transfer_t *transfer, size_t bytes)
{
    return hy_outstanding_new(transfer->call, transfer->peer, bytes,
                              transfer->rest.is_nonblocking ? NULL : &transfer->awaited);
}

/*
 * The message with a nonblocking get or fetching AMO may be held back for coalescing. It needs a
 * completion entry, or a quiet would not find it to send it.
 */
static hy_completion_t *completion_for_fetch(const transfer_t *transfer)
{
    return transfer->rest.is_nonblocking ? transfer->rest.completion : NULL;
}

static void expect_response(transfer_t *transfer, size_t bytes)
{
    hy_outstanding_t *response = new_op(transfer, bytes);

    response->body.data = transfer->rest.local;
    response->body.bytes = bytes;
    STAILQ_INSERT_TAIL(&transfer->peer->awaited_responses, response, in_queue);
    if (transfer->rest.is_nonblocking)
        (void)hy_outstanding_join(response, transfer->rest.completion);
    else
        hy_send_close_message(transfer->peer);
}

static size_t send_as_entry(transfer_t *transfer)
{
    const hy_request_t *rest = &transfer->rest;
    const size_t bytes = hy_min(rest->bytes, HY_AM_ENTRY_MOST_BYTES);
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

/*
 * UCX reports remote completion only for a flush, so one operation stands for all puts to the peer
 * since the last flush.
 */
static void join_open_puts(const transfer_t *transfer)
{
    hy_peer_t *peer = transfer->peer;
    hy_completion_t *completion = transfer->rest.completion;
    uint64_t sequence = peer->open_puts ? hy_outstanding_join(peer->open_puts, completion) : 0;

    if (sequence == 0) {
        flush_puts(peer);
        peer->open_puts = hy_outstanding_new(transfer->call, peer, 0, NULL);
        sequence = hy_outstanding_join(peer->open_puts, completion);
    }
    completion->direct = hy_max(completion->direct, sequence);
}

static void on_piece_done(hy_outstanding_t *op)
{
    op->peer->silent_ticks = 0;
    hy_outstanding_release(op);
}

static size_t send_directly(transfer_t *transfer, const hy_rkey_t *remote)
{
    const hy_request_t *rest = &transfer->rest;
    hy_peer_t *peer = transfer->peer;
    const size_t offset = (size_t)rest->location.offset - (size_t)remote->location.offset;
    const size_t bytes = hy_min(hy_min(rest->bytes, remote->range.bytes - offset), LARGEST_PIECE);
    const bool copies = rest->has_signal && !rest->is_nonblocking &&
                        rest->bytes <= MOST_BYTES_COPIED &&
                        transfer->local_type == UCS_MEMORY_TYPE_HOST;

    await(transfer->call, rest->completion, rest->completion->fenced, peer->pe);
    hy_send_close_message(peer);
    hy_send_progress(transfer->call, false);

    hy_outstanding_t *op =
        copies ? hy_outstanding_new(transfer->call, peer, bytes, NULL) : new_op(transfer, 0);
    ucp_request_param_t parameters = hy_outstanding_parameters(op);
    parameters.memory_type = transfer->local_type;
    /* A small put completes locally even if the peer is gone, so it is no sign of life. */
    if (rest->operation == HY_GET || bytes == LARGEST_PIECE)
        op->continuation = on_piece_done;
    if (copies)
        op->copy = memcpy(hy_allocate(transfer->call, 1, bytes), rest->local, bytes);
    if (rest->operation == HY_GET) {
        (void)hy_outstanding_join(op, rest->completion);
        hy_outstanding_track(op, hy_ucx.ucp_get_nbx(peer->endpoint, rest->local, bytes,
                                                    remote->range.address + offset, remote->rkey,
                                                    &parameters));
    } else {
        hy_outstanding_track(op, hy_ucx.ucp_put_nbx(peer->endpoint, copies ? op->copy : rest->local,
                                                    bytes, remote->range.address + offset,
                                                    remote->rkey, &parameters));
        join_open_puts(transfer);
        transfer->has_direct_puts = true;
    }
    return bytes;
}

/*
 * The data has arrived, so the signal may follow. The puts complete only when the signal's message
 * does.
 */
static void signal_after_flush(hy_outstanding_t *puts)
{
    hy_peer_t *peer = puts->peer;

    hy_send_add_atomic(HY_NETWORK, peer, &puts->signal, NULL);
    peer->open_message->parent = puts;
    peer->open_message->wants_ack = true;
    hy_send_close_message(peer);
}

static void send_signal(const transfer_t *transfer)
{
    const hy_request_t signal = hy_signal_request(&transfer->rest);
    hy_peer_t *peer = transfer->peer;

    if (transfer->has_direct_puts) {
        join_open_puts(transfer);
        peer->open_puts->signal = signal;
        peer->open_puts->continuation = signal_after_flush;
        flush_puts(peer);
    } else {
        hy_send_add_atomic(transfer->call, peer, &signal, signal.completion);
        hy_send_close_message(peer);
    }
}

static bool prefers_entries(const transfer_t *transfer)
{
    const hy_request_t *request = &transfer->rest;

    return request->operation == HY_ATOMIC || (request->bytes <= HY_AM_ENTRY_MOST_BYTES &&
                                               (transfer->peer->coalesces || request->has_signal) &&
                                               transfer->local_type == UCS_MEMORY_TYPE_HOST);
}

static void send_pieces(transfer_t *transfer)
{
    const char *call = transfer->call;
    hy_request_t *rest = &transfer->rest;
    const bool wants_rkey = !prefers_entries(transfer);

    await(call, rest->completion, rest->completion->fenced_direct, rest->pe);
    for (;;) {
        await_credits(call, transfer->peer);

        const hy_rkey_t *remote =
            wants_rkey ? hy_rkey_find(call, transfer->peer, rest->location) : NULL;
        const size_t done =
            remote && remote->rkey ? send_directly(transfer, remote) : send_as_entry(transfer);
        if (done == rest->bytes)
            break;
        rest->bytes -= done;
        rest->location.offset += done;
        rest->local = (char *)rest->local + done;
        hy_send_progress(call, false);
    }
}

static void issue_and_unlock(const char *call, hy_peer_t *peer, const hy_request_t *request,
                             ucs_memory_type_t local_type)
{
    static unsigned requests;
    transfer_t transfer;

    transfer.call = call;
    transfer.peer = peer;
    transfer.rest = *request;
    transfer.local_type = local_type;
    transfer.has_direct_puts = false;
    atomic_init(&transfer.awaited, 0);
    send_pieces(&transfer);
    if (request->has_signal)
        send_signal(&transfer);
    hy_send_progress(call, false);
    if (++requests % REQUESTS_BETWEEN_POLLS == 0)
        hy_progress_poll();
    hy_progress_await_count(call, &transfer.awaited, NULL);
}

void hy_net_submit(const char *call, const hy_request_t *request)
{
    hy_network_lock(call);
    issue_and_unlock(call, hy_peer_connected(call, request->pe), request, UCS_MEMORY_TYPE_HOST);
}

/* Waits for the range's rkeys, because AM entries cannot carry local GPU memory meanwhile. */
static bool has_rkeys(const char *call, hy_peer_t *peer, hy_sym_offset_t location, size_t bytes)
{
    const size_t end = location.offset + bytes;

    for (hy_wait_t wait = {0}; location.offset < end;) {
        const hy_rkey_t *remote = hy_rkey_find(call, peer, location);

        if (!remote)
            hy_network_wait_step(call, &wait);
        else if (remote->rkey)
            location.offset = remote->location.offset + remote->range.bytes;
        else
            return false;
    }
    return true;
}

bool hy_net_try_from_gpu(const char *call, const hy_request_t *request)
{
    hy_network_lock(call);

    hy_peer_t *peer = hy_peer_connected(call, request->pe);
    if (!hy_network.gpu || !has_rkeys(call, peer, request->location, request->bytes)) {
        hy_network_unlock_and_wake(call);
        return false;
    }
    issue_and_unlock(call, peer, request, UCS_MEMORY_TYPE_CUDA);
    return true;
}

void hy_net_fence(const char *call, hy_completion_t *completion)
{
    hy_network_lock(call);
    completion->fenced = atomic_load_explicit(&completion->issued, memory_order_relaxed);
    completion->fenced_direct = completion->direct;
    hy_network_unlock(call);
}

void hy_net_push(const char *call, hy_completion_t *completion)
{
    hy_network_lock(call);
    push(call, completion, UINT64_MAX, HY_ANY_PE);
    hy_network_unlock_and_wake(call);
}

void hy_net_complete(const char *call, hy_completion_t *completion, int pe)
{
    const uint64_t sequence = atomic_load_explicit(&completion->issued, memory_order_acquire);

    if (atomic_load_explicit(&completion->completed, memory_order_acquire) >= sequence)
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

void hy_net_complete_shared(const char *call)
{
    hy_net_complete(call, &hy_network.shared, HY_ANY_PE);
}

/*
 * UCX reports that a put has arrived only when it is flushed, and never reports that a small tagged
 * message has. So an empty AM follows the tagged messages on their connection, and its ack stands
 * for them.
 */
static void request_acks(const char *call)
{
    for (hy_peer_t *peer = SLIST_FIRST(&hy_network.peers); peer; peer = SLIST_NEXT(peer, in_all)) {
        flush_puts(peer);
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
