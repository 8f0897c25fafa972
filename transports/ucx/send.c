/*
 * Records gather in one open message for each peer. It leaves at once if the peer has receipted all
 * earlier ones, and else when it has or when the caller waits. So no timer is needed, and a lone
 * record is never held back.
 */
#include "ucx/network.h"

#include "diag/wait_record.h"

#include <string.h>

enum { MOST_BYTES_PACKED = 1024 };

void hy_outbox_make_due(hy_peer_t *peer)
{
    if (!peer->is_due)
        STAILQ_INSERT_TAIL(&hy_network.due, peer, in_due);
    peer->is_due = true;
}

static void free_buffer(hy_flight_t *message)
{
    hy_message_buffer_give_back(message->body.data);
    hy_flight_release(message);
}

static hy_flight_t *new_message(const char *call, hy_peer_t *peer)
{
    hy_flight_t *message = hy_flight_new(call, peer, HY_MESSAGE_MOST_BYTES, NULL);

    message->body.data = hy_message_buffer_take(call);
    message->body.bytes = sizeof(hy_header_t);
    message->then = free_buffer;
    return message;
}

void hy_outbox_close(hy_peer_t *peer)
{
    hy_flight_t *message = peer->open_message;

    if (!message)
        return;
    peer->open_message = NULL;
    message->number = ++peer->sent;
    message->wants_receipt |= message->nclaims > 0;
    hy_network.promises += message->wants_receipt;
    STAILQ_INSERT_TAIL(&peer->unsent, message, in_queue);
    hy_outbox_make_due(peer);
}

void hy_outbox_close_all(void)
{
    for (hy_peer_t *peer; (peer = SLIST_FIRST(&hy_network.holding)); hy_outbox_close(peer)) {
        SLIST_REMOVE_HEAD(&hy_network.holding, in_holding);
        peer->is_holding = false;
    }
}

hy_flight_t *hy_outbox_open(const char *call, hy_peer_t *peer, size_t bytes,
                            hy_completion_t *completion)
{
    hy_flight_t *message = peer->open_message;

    if (message && message->body.bytes + bytes <= HY_MESSAGE_MOST_BYTES &&
        (!completion || hy_flight_join(message, completion) != 0))
        return message;
    hy_outbox_close(peer);
    message = peer->open_message = new_message(call, peer);
    if (completion)
        (void)hy_flight_join(message, completion);
    if (!peer->is_holding)
        SLIST_INSERT_HEAD(&hy_network.holding, peer, in_holding);
    peer->is_holding = true;
    hy_outbox_make_due(peer);
    return message;
}

char *hy_outbox_add(const char *call, hy_peer_t *peer, hy_record_t record,
                    hy_completion_t *completion)
{
    const size_t size = hy_record_size(&record);
    hy_flight_t *message = hy_outbox_open(call, peer, size, completion);
    char *room = message->body.data + message->body.bytes;

    message->body.bytes += size;
    memset(room + size - sizeof(uint64_t), 0, sizeof(uint64_t)); /* The padding. */
    memcpy(room, &record, sizeof record);
    return room + sizeof record;
}

void hy_outbox_add_atomic(const char *call, hy_peer_t *peer, const hy_request_t *request,
                          hy_completion_t *completion)
{
    const hy_record_t record = {request->local ? HY_RECORD_FETCH : HY_RECORD_UPDATE,
                                (uint16_t)request->atomic, (uint32_t)request->bytes,
                                request->location};
    const uint64_t operands[] = {request->operand, request->compare};

    memcpy(hy_outbox_add(call, peer, record, completion), operands, hy_record_payload(&record));
}

static void transmit(const char *call, hy_flight_t *message, hy_notice_t notice, int status)
{
    hy_peer_t *peer = message->peer;
    const hy_header_t header = {.token = hy_network.token,
                                .sender = (uint32_t)hy_network.boot.pe,
                                .notice = (uint16_t)notice,
                                .status = (uint16_t)status,
                                .number = message->number,
                                .receipt = peer->received};
    ucp_request_param_t parameters = hy_flight_parameters(message);

    peer->is_owed_receipt = false;
    if (!hy_peer_try_connect(call, peer)) {
        free_buffer(message);
        return;
    }
    parameters.op_attr_mask |= UCP_OP_ATTR_FIELD_FLAGS;
    parameters.flags = UCP_AM_SEND_FLAG_EAGER;
    memcpy(message->body.data, &header, sizeof header);

    const bool packs = peer->batches && message->body.bytes <= MOST_BYTES_PACKED;
    if (packs) {
        parameters.op_attr_mask |= UCP_OP_ATTR_FIELD_DATATYPE;
        parameters.datatype = hy_ucx_bytes_type;
    }
    hy_flight_follow(message,
                     hy_ucx.ucp_am_send_nbx(peer->endpoint, HY_AM_ID, NULL, 0,
                                            packs ? (void *)&message->body : message->body.data,
                                            packs ? 1 : message->body.bytes, &parameters));
}

void hy_outbox_send_notice(const char *call, hy_peer_t *peer, hy_notice_t notice, int status)
{
    transmit(call, new_message(call, peer), notice, status);
}

static void tell_stillness(const char *call, hy_peer_t *peer)
{
    hy_status_table_t *status_table = hy_status_table();
    const hy_stall_t stillness = hy_stall_measure(status_table);
    uint16_t bits;

    hy_status_table_request_dump(status_table, HY_SECOND);
    memcpy(&bits, &stillness, sizeof bits);
    peer->is_owed_stillness = false;
    hy_outbox_send_notice(call, peer, HY_NOTICE_STILLNESS, bits);
}

static void attend_to(const char *call, hy_peer_t *peer, bool with_receipt)
{
    if (HY_UNLIKELY(peer->is_owed_stillness))
        tell_stillness(call, peer);
    if (peer->is_owed_key)
        hy_key_give(call, peer);
    if (peer->is_owed_answers || !peer->batches ||
        (STAILQ_EMPTY(&peer->unreceipted) && STAILQ_EMPTY(&peer->unsent)))
        hy_outbox_close(peer);
    peer->is_owed_answers = false;
    for (hy_flight_t *message; (message = STAILQ_FIRST(&peer->unsent));) {
        STAILQ_REMOVE_HEAD(&peer->unsent, in_queue);
        if (message->wants_receipt) {
            message->holds++;
            STAILQ_INSERT_TAIL(&peer->unreceipted, message, in_queue);
        }
        transmit(call, message, message->wants_receipt ? HY_NOTICE_WANTS_RECEIPT : HY_NOTICE_NONE,
                 0);
    }
    if (with_receipt && peer->is_owed_receipt)
        hy_outbox_send_notice(call, peer, HY_NOTICE_NONE, 0);
}

void hy_outbox_attend(const char *call, bool with_receipts)
{
    STAILQ_HEAD(, hy_peer) owed = STAILQ_HEAD_INITIALIZER(owed);

    for (hy_peer_t *peer; (peer = STAILQ_FIRST(&hy_network.due));) {
        attend_to(call, peer, with_receipts);
        STAILQ_REMOVE_HEAD(&hy_network.due, in_due);
        peer->is_due = peer->is_owed_receipt && !with_receipts;
        if (peer->is_due)
            STAILQ_INSERT_TAIL(&owed, peer, in_due);
    }
    STAILQ_CONCAT(&hy_network.due, &owed);
}
