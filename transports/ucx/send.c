/*
 * AM entries are coalesced in one open message for each peer. That message is sent at once if the
 * peer has acked all earlier ones that asked for it, and otherwise when the ack arrives or the
 * caller waits. So no timer is needed, and an entry to an idle peer is never delayed.
 */
#include "ucx/send.h"

#include "diag/wait_record.h"
#include "ucx/outstanding.h"
#include "ucx/peers.h"
#include "ucx/registration.h"

#include <string.h>

/* Over TCP, messages of up to this size are sent as hy_ucx_bytes_type. */
enum { MOST_BYTES_PACKED = 1024 };

enum { TURNS_BEFORE_NOT_ASKING = 2 };

void hy_send_schedule(hy_peer_t *peer)
{
    if (!peer->is_scheduled)
        STAILQ_INSERT_TAIL(&hy_network.scheduled, peer, in_scheduled);
    peer->is_scheduled = true;
}

static void free_buffer(hy_outstanding_t *message)
{
    hy_message_buffer_put(message->body.data);
    hy_outstanding_release(message);
}

static hy_outstanding_t *new_message(const char *call, hy_peer_t *peer)
{
    hy_outstanding_t *message = hy_outstanding_new(call, peer, HY_AM_MOST_BYTES, NULL);

    message->body.data = hy_message_buffer_get(call);
    message->body.bytes = sizeof(hy_am_header_t);
    message->continuation = free_buffer;
    return message;
}

void hy_send_close_message(hy_peer_t *peer)
{
    hy_outstanding_t *message = peer->open_message;

    if (!message)
        return;
    peer->open_message = NULL;
    message->number = ++peer->sent;
    message->wants_ack |= message->ncompletions > 0;
    hy_network.outstanding_count += message->wants_ack;
    STAILQ_INSERT_TAIL(&peer->unsent, message, in_queue);
    hy_send_schedule(peer);
}

void hy_send_close_all(void)
{
    for (hy_peer_t *peer; (peer = SLIST_FIRST(&hy_network.coalescing));
         hy_send_close_message(peer)) {
        SLIST_REMOVE_HEAD(&hy_network.coalescing, in_coalescing);
        peer->is_coalescing = false;
    }
}

hy_outstanding_t *hy_send_open_message(const char *call, hy_peer_t *peer, size_t bytes,
                                       hy_completion_t *completion)
{
    hy_outstanding_t *message = peer->open_message;

    if (message && message->body.bytes + bytes <= HY_AM_MOST_BYTES &&
        (!completion || hy_outstanding_join(message, completion) != 0))
        return message;
    hy_send_close_message(peer);
    message = peer->open_message = new_message(call, peer);
    if (completion)
        (void)hy_outstanding_join(message, completion);
    if (!peer->is_coalescing)
        SLIST_INSERT_HEAD(&hy_network.coalescing, peer, in_coalescing);
    peer->is_coalescing = true;
    hy_send_schedule(peer);
    return message;
}

char *hy_send_add_entry(const char *call, hy_peer_t *peer, hy_am_entry_t entry,
                        hy_completion_t *completion)
{
    const size_t size = hy_am_entry_size(&entry);
    hy_outstanding_t *message = hy_send_open_message(call, peer, size, completion);
    char *start = message->body.data + message->body.bytes;

    message->body.bytes += size;
    memset(start + size - sizeof(uint64_t), 0, sizeof(uint64_t)); /* The padding. */
    memcpy(start, &entry, sizeof entry);
    return start + sizeof entry;
}

void hy_send_add_atomic(const char *call, hy_peer_t *peer, const hy_request_t *request,
                        hy_completion_t *completion)
{
    const hy_am_entry_t entry = {request->local ? HY_AM_FETCHING_AMO : HY_AM_AMO,
                                 (uint16_t)request->atomic, (uint32_t)request->bytes,
                                 request->location};
    const uint64_t operands[] = {request->operand, request->compare};

    memcpy(hy_send_add_entry(call, peer, entry, completion), operands,
           hy_am_entry_payload_bytes(&entry));
}

static void transmit(const char *call, hy_outstanding_t *message, hy_am_control_t control,
                     int status)
{
    hy_peer_t *peer = message->peer;
    const hy_outstanding_t *unfinished = STAILQ_FIRST(&peer->tagged_data);
    const hy_am_header_t header = {.token = hy_network.token,
                                   .sender = (uint32_t)hy_network.boot.pe,
                                   .control = (uint16_t)control,
                                   .status = (uint16_t)status,
                                   .number = message->number,
                                   .ack = unfinished ? unfinished->number - 1 : peer->received};
    ucp_request_param_t parameters = hy_outstanding_parameters(message);

    peer->needs_ack = false;
    if (!hy_peer_try_connect(call, peer)) {
        free_buffer(message);
        return;
    }
    parameters.op_attr_mask |= UCP_OP_ATTR_FIELD_FLAGS;
    parameters.flags = UCP_AM_SEND_FLAG_EAGER;
    memcpy(message->body.data, &header, sizeof header);

    const bool packs = peer->nics == HY_NICS_NONE
                           ? message->body.bytes <= MOST_BYTES_PACKED
                           : message->body.bytes > HY_MOST_UNREGISTERED_BYTES;
    if (packs) {
        parameters.op_attr_mask |= UCP_OP_ATTR_FIELD_DATATYPE;
        parameters.datatype = hy_ucx_bytes_type;
    }
    hy_outstanding_track(message,
                         hy_ucx.ucp_am_send_nbx(peer->endpoint, HY_AM_ID, NULL, 0,
                                                packs ? (void *)&message->body : message->body.data,
                                                packs ? 1 : message->body.bytes, &parameters));
}

void hy_send_control(const char *call, hy_peer_t *peer, hy_am_control_t control, int status)
{
    transmit(call, new_message(call, peer), control, status);
}

static void add_rkey(const char *call, hy_peer_t *peer)
{
    const hy_registration_t *window = hy_registration_get(call, peer->rkey_location);
    const hy_sym_offset_t start = window->range.start;
    const bool is_on_gpu = hy_sym_offset_is_on_gpu(start);
    const bool has_rkey =
        !is_on_gpu || (hy_peer_try_connect(call, peer) && hy_network_shares_gpu_with(peer));
    const size_t bytes = has_rkey ? window->rkey_bytes : 0;
    const hy_rkey_range_t range = {(uintptr_t)hy_local_address(start), window->range.bytes,
                                   is_on_gpu && has_rkey && hy_network.gpu->flush_writes};
    char *payload = hy_send_add_entry(
        call, peer, (hy_am_entry_t){HY_AM_RKEY, 0, (uint32_t)(sizeof range + bytes), start}, NULL);

    memcpy(payload, &range, sizeof range);
    if (bytes > 0)
        memcpy(payload + sizeof range, window->rkey, bytes);
    peer->needs_rkey = false;
    peer->needs_responses = true;
}

static void send_stall(const char *call, hy_peer_t *peer)
{
    hy_status_table_t *status_table = hy_status_table();
    const hy_stall_t stall = hy_stall_measure(status_table);
    uint16_t bits;

    hy_status_table_request_dump(status_table, HY_SECOND);
    memcpy(&bits, &stall, sizeof bits);
    peer->needs_stall = false;
    hy_send_control(call, peer, HY_AM_CONTROL_STALL_RESPONSE, bits);
}

void hy_send_ask_for_ack(const char *call, hy_peer_t *peer)
{
    peer->turns = 0;
    if (!peer->has_unasked_ack)
        return;
    hy_send_open_message(call, peer, 0, NULL)->wants_ack = true;
    hy_send_close_message(peer);
    peer->has_unasked_ack = false;
}

/*
 * An ack alone costs both PEs a wake-up of their progress threads. So while the peer has been
 * answering each message with one of its own, a message leaves its ack to that answer.
 */
static void send_and_await_ack(const char *call, hy_outstanding_t *message)
{
    hy_peer_t *peer = message->peer;

    peer->has_unasked_ack = ++peer->sent_this_turn == 1 && peer->turns >= TURNS_BEFORE_NOT_ASKING &&
                            message->ncompletions > 0 && STAILQ_EMPTY(&peer->unacked);
    message->refcount++;
    STAILQ_INSERT_TAIL(&peer->unacked, message, in_queue);
    transmit(call, message, peer->has_unasked_ack ? HY_AM_CONTROL_NONE : HY_AM_CONTROL_WANTS_ACK,
             0);
}

static void progress_peer(const char *call, hy_peer_t *peer, bool with_acks)
{
    if (HY_UNLIKELY(peer->needs_stall))
        send_stall(call, peer);
    if (peer->needs_rkey)
        add_rkey(call, peer);
    if (peer->needs_responses || !peer->coalesces || peer->has_unasked_ack ||
        (STAILQ_EMPTY(&peer->unacked) && STAILQ_EMPTY(&peer->unsent)))
        hy_send_close_message(peer);
    peer->needs_responses = false;
    for (hy_outstanding_t *message; (message = STAILQ_FIRST(&peer->unsent));) {
        STAILQ_REMOVE_HEAD(&peer->unsent, in_queue);
        if (message->wants_ack)
            send_and_await_ack(call, message);
        else
            transmit(call, message, HY_AM_CONTROL_NONE, 0);
    }
    if (with_acks && peer->needs_ack)
        hy_send_control(call, peer, HY_AM_CONTROL_NONE, 0);
}

void hy_send_progress(const char *call, bool with_acks)
{
    STAILQ_HEAD(, hy_peer) deferred = STAILQ_HEAD_INITIALIZER(deferred);

    for (hy_peer_t *peer; (peer = STAILQ_FIRST(&hy_network.scheduled));) {
        progress_peer(call, peer, with_acks);
        STAILQ_REMOVE_HEAD(&hy_network.scheduled, in_scheduled);
        peer->is_scheduled = peer->needs_ack && !with_acks;
        if (peer->is_scheduled)
            STAILQ_INSERT_TAIL(&deferred, peer, in_scheduled);
    }
    STAILQ_CONCAT(&hy_network.scheduled, &deferred);
}
