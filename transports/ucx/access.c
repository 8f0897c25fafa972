/*
 * Requests to other nodes. Atomics and small transfers are records, which the target's CPU carries
 * out, so atomics stay atomic against those of its own node. Other transfers are UCX's puts and
 * gets.
 */
#include "ucx/network.h"

#include "shm/copy.h"

#include <string.h>

/* So much may be under way to one peer, and so many messages to all, before callers are held up. */
#define MOST_LOAD (4 * HY_MIB)
enum { MOST_MESSAGES = 512 };

/* A blocking put with a signal copies up to so much, rather than wait until UCX is done. */
#define MOST_BYTES_COPIED HY_MIB

/* Each piece that completes shows that the peer is alive. */
#define LARGEST_PIECE (16 * HY_MIB)

enum { REQUESTS_BETWEEN_POLLS = 512 };

/* A request on its way, piece by piece. */
typedef struct {
    const char *call;
    hy_peer_t *peer;
    hy_request_t rest;
    ucs_memory_type_t local_type;
    bool has_direct_puts;
    _Atomic int awaited; /* The flights that a blocking caller waits for. */
} transfer_t;

static void flush(hy_peer_t *peer)
{
    hy_flight_t *puts = peer->open_puts;

    if (!puts)
        return;

    ucp_request_param_t parameters = hy_flight_parameters(puts);
    peer->open_puts = NULL;
    hy_flight_follow(puts, hy_ucx.ucp_ep_flush_nbx(peer->endpoint, &parameters));
}

static bool concerns(const hy_completion_entry_t *claim, int pe)
{
    return pe == HY_ANY_PE || claim->flight->peer->pe == pe;
}

/* Returns whether any such claim is left. */
static bool push(const char *call, hy_completion_t *completion, uint64_t ticket, int pe)
{
    bool is_any_left = false;

    for (hy_completion_entry_t *claim = TAILQ_FIRST(&completion->claims), *next;
         claim && claim->ticket <= ticket; claim = next) {
        hy_peer_t *peer = claim->flight->peer;

        next = TAILQ_NEXT(claim, in_completion);
        if (!concerns(claim, pe))
            continue;
        is_any_left = true;
        if (claim->flight == peer->open_message)
            hy_outbox_close(peer);
        else if (claim->flight == peer->open_puts)
            flush(peer);
    }
    hy_outbox_attend(call, false);
    return is_any_left;
}

static void await(const char *call, hy_completion_t *completion, uint64_t ticket, int pe)
{
    if (HY_LIKELY(atomic_load_explicit(&completion->completed, memory_order_acquire) >= ticket))
        return;
    for (hy_wait_t wait = {0}; push(call, completion, ticket, pe);)
        hy_net_pause(call, &wait);
}

static void make_room(const char *call, hy_peer_t *peer)
{
    for (hy_wait_t wait = {0};
         HY_UNLIKELY(peer->load > MOST_LOAD || hy_network.messages > MOST_MESSAGES);)
        hy_net_pause(call, &wait);
}

static hy_flight_t *new_flight(transfer_t *transfer, size_t bytes)
{
    return hy_flight_new(transfer->call, transfer->peer, bytes,
                         transfer->rest.is_nonblocking ? NULL : &transfer->awaited);
}

/* A question that is held back needs a claim, or a quiet would not find it to send it. */
static hy_completion_t *claimant_of_question(const transfer_t *transfer)
{
    return transfer->rest.is_nonblocking ? transfer->rest.completion : NULL;
}

static void expect_answer(transfer_t *transfer, size_t bytes)
{
    hy_flight_t *answer = new_flight(transfer, bytes);

    answer->body.data = transfer->rest.local;
    answer->body.bytes = bytes;
    STAILQ_INSERT_TAIL(&transfer->peer->unanswered, answer, in_queue);
    if (transfer->rest.is_nonblocking)
        (void)hy_flight_join(answer, transfer->rest.completion);
    else
        hy_outbox_close(transfer->peer);
}

static size_t send_record(transfer_t *transfer)
{
    const hy_request_t *rest = &transfer->rest;
    const size_t bytes = hy_min(rest->bytes, HY_RECORD_MOST_BYTES);
    const hy_record_t record = {rest->operation == HY_PUT ? HY_RECORD_PUT : HY_RECORD_GET, 0,
                                (uint32_t)bytes, rest->location};

    if (rest->operation == HY_PUT) {
        const size_t signal_bytes = rest->has_signal ? sizeof record + sizeof rest->operand : 0;

        hy_outbox_open(transfer->call, transfer->peer, hy_record_size(&record) + signal_bytes,
                       rest->completion);
        hy_copy(hy_outbox_add(transfer->call, transfer->peer, record, NULL), rest->local, bytes);
    } else if (rest->operation == HY_GET) {
        hy_outbox_add(transfer->call, transfer->peer, record, claimant_of_question(transfer));
        expect_answer(transfer, bytes);
    } else if (rest->local) {
        hy_outbox_add_atomic(transfer->call, transfer->peer, rest, claimant_of_question(transfer));
        expect_answer(transfer, bytes);
    } else {
        hy_outbox_add_atomic(transfer->call, transfer->peer, rest, rest->completion);
    }
    return bytes;
}

/* UCX tells that its puts have arrived only when it is asked to flush. */
static void join_open_puts(const transfer_t *transfer)
{
    hy_peer_t *peer = transfer->peer;
    hy_completion_t *completion = transfer->rest.completion;
    uint64_t ticket = peer->open_puts ? hy_flight_join(peer->open_puts, completion) : 0;

    if (ticket == 0) {
        flush(peer);
        peer->open_puts = hy_flight_new(transfer->call, peer, 0, NULL);
        ticket = hy_flight_join(peer->open_puts, completion);
    }
    completion->direct = hy_max(completion->direct, ticket);
}

static void note_life(hy_flight_t *flight)
{
    flight->peer->silent_ticks = 0;
    hy_flight_release(flight);
}

static size_t send_directly(transfer_t *transfer, const hy_key_t *key)
{
    const hy_request_t *rest = &transfer->rest;
    hy_peer_t *peer = transfer->peer;
    const size_t offset = (size_t)rest->location.offset - (size_t)key->location.offset;
    const size_t bytes = hy_min(hy_min(rest->bytes, key->head.bytes - offset), LARGEST_PIECE);
    const bool copies = rest->has_signal && !rest->is_nonblocking &&
                        rest->bytes <= MOST_BYTES_COPIED &&
                        transfer->local_type == UCS_MEMORY_TYPE_HOST;

    await(transfer->call, rest->completion, rest->completion->fenced, peer->pe);
    hy_outbox_close(peer);
    hy_outbox_attend(transfer->call, false);

    hy_flight_t *flight =
        copies ? hy_flight_new(transfer->call, peer, bytes, NULL) : new_flight(transfer, 0);
    ucp_request_param_t parameters = hy_flight_parameters(flight);
    parameters.memory_type = transfer->local_type;
    /* A small put is done here even if the peer is gone. */
    if (rest->operation == HY_GET || bytes == LARGEST_PIECE)
        flight->then = note_life;
    if (copies)
        flight->copy = memcpy(hy_allocate(transfer->call, 1, bytes), rest->local, bytes);
    if (rest->operation == HY_GET) {
        (void)hy_flight_join(flight, rest->completion);
        hy_flight_follow(flight,
                         hy_ucx.ucp_get_nbx(peer->endpoint, rest->local, bytes,
                                            key->head.address + offset, key->rkey, &parameters));
    } else {
        hy_flight_follow(
            flight, hy_ucx.ucp_put_nbx(peer->endpoint, copies ? flight->copy : rest->local, bytes,
                                       key->head.address + offset, key->rkey, &parameters));
        join_open_puts(transfer);
        transfer->has_direct_puts = true;
    }
    return bytes;
}

/* The flush lands when the signal's message does. */
static void signal_after_flush(hy_flight_t *puts)
{
    hy_peer_t *peer = puts->peer;

    hy_outbox_add_atomic(HY_NETWORK, peer, &puts->signal, NULL);
    peer->open_message->parent = puts;
    peer->open_message->wants_receipt = true;
    hy_outbox_close(peer);
}

static void send_signal(const transfer_t *transfer)
{
    const hy_request_t signal = hy_signal_request(&transfer->rest);
    hy_peer_t *peer = transfer->peer;

    if (transfer->has_direct_puts) {
        join_open_puts(transfer);
        peer->open_puts->signal = signal;
        peer->open_puts->then = signal_after_flush;
        flush(peer);
    } else {
        hy_outbox_add_atomic(transfer->call, peer, &signal, signal.completion);
        hy_outbox_close(peer);
    }
}

static bool prefers_records(const transfer_t *transfer)
{
    const hy_request_t *request = &transfer->rest;

    return request->operation == HY_ATOMIC || (request->bytes <= HY_RECORD_MOST_BYTES &&
                                               (transfer->peer->batches || request->has_signal) &&
                                               transfer->local_type == UCS_MEMORY_TYPE_HOST);
}

static void send_pieces(transfer_t *transfer)
{
    const char *call = transfer->call;
    hy_request_t *rest = &transfer->rest;
    const bool wants_key = !prefers_records(transfer);

    await(call, rest->completion, rest->completion->fenced_direct, rest->pe);
    for (;;) {
        make_room(call, transfer->peer);

        const hy_key_t *key = wants_key ? hy_key_find(call, transfer->peer, rest->location) : NULL;
        const size_t done = key && key->rkey ? send_directly(transfer, key) : send_record(transfer);
        if (done == rest->bytes)
            break;
        rest->bytes -= done;
        rest->location.offset += done;
        rest->local = (char *)rest->local + done;
        hy_outbox_attend(call, false);
    }
}

/* Unlocks. */
static void carry_out(const char *call, hy_peer_t *peer, const hy_request_t *request,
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
    hy_outbox_attend(call, false);
    if (++requests % REQUESTS_BETWEEN_POLLS == 0)
        hy_net_poll();
    hy_net_await_flights(call, &transfer.awaited, NULL);
}

void hy_net_submit(const char *call, const hy_request_t *request)
{
    hy_net_lock(call);
    carry_out(call, hy_peer_connected(call, request->pe), request, UCS_MEMORY_TYPE_HOST);
}

/* Waits for the keys, because records cannot take GPU memory meanwhile. */
static bool has_keys(const char *call, hy_peer_t *peer, hy_sym_offset_t location, size_t bytes)
{
    const size_t end = location.offset + bytes;

    for (hy_wait_t wait = {0}; location.offset < end;) {
        const hy_key_t *key = hy_key_find(call, peer, location);

        if (!key)
            hy_net_pause(call, &wait);
        else if (key->rkey)
            location.offset = key->location.offset + key->head.bytes;
        else
            return false;
    }
    return true;
}

bool hy_net_try_from_gpu(const char *call, const hy_request_t *request)
{
    hy_net_lock(call);

    hy_peer_t *peer = hy_peer_connected(call, request->pe);
    if (!hy_network.gpu || !has_keys(call, peer, request->location, request->bytes)) {
        hy_net_unlock_and_nudge(call);
        return false;
    }
    carry_out(call, peer, request, UCS_MEMORY_TYPE_CUDA);
    return true;
}

void hy_net_fence(const char *call, hy_completion_t *completion)
{
    hy_net_lock(call);
    completion->fenced = atomic_load_explicit(&completion->issued, memory_order_relaxed);
    completion->fenced_direct = completion->direct;
    hy_net_unlock(call);
}

void hy_net_push(const char *call, hy_completion_t *completion)
{
    hy_net_lock(call);
    push(call, completion, UINT64_MAX, HY_ANY_PE);
    hy_net_unlock_and_nudge(call);
}

void hy_net_complete(const char *call, hy_completion_t *completion, int pe)
{
    const uint64_t ticket = atomic_load_explicit(&completion->issued, memory_order_acquire);

    if (atomic_load_explicit(&completion->completed, memory_order_acquire) >= ticket)
        return;
    hy_net_lock(call);
    if (pe == HY_ANY_PE) {
        push(call, completion, ticket, pe);
        hy_net_await_ticket(call, completion, ticket);
    } else {
        await(call, completion, ticket, pe);
        hy_outbox_attend(call, true);
        hy_net_unlock_and_nudge(call);
    }
}

void hy_net_complete_shared(const char *call)
{
    hy_net_complete(call, &hy_network.shared, HY_ANY_PE);
}

/*
 * UCX does not tell that a put has arrived until it is flushed, and never that a small letter has.
 * An empty message follows the letters on their connection, and its receipt stands for them.
 */
static void request_receipts(const char *call)
{
    for (hy_peer_t *peer = SLIST_FIRST(&hy_network.peers); peer; peer = SLIST_NEXT(peer, in_all)) {
        flush(peer);
        if (peer->has_unconfirmed_letters)
            (void)hy_outbox_open(call, peer, 0, &hy_network.letters);
        peer->has_unconfirmed_letters = false;
    }
    hy_outbox_close_all();
    hy_outbox_attend(call, false);
}

bool hy_net_try_sample_traffic(const char *call, hy_traffic_t *traffic)
{
    if (!hy_net_try_lock(call))
        return false;
    /* After the drain, a peer might leave before it has sent the receipt. */
    if (!hy_network.is_draining)
        request_receipts(call);
    *traffic =
        (hy_traffic_t){hy_network.claims_made, hy_network.claims_settled == hy_network.claims_made};
    hy_net_unlock_and_nudge(call);
    return true;
}

void hy_net_drain(const char *call)
{
    hy_net_lock(call);
    hy_network.is_draining = true;
    request_receipts(call);
    for (hy_wait_t wait = {0}; hy_network.promises > 0;)
        hy_net_pause(call, &wait);
    hy_net_unlock_and_nudge(call);
}
