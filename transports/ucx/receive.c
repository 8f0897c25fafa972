/* Carries out the peers' messages, each in full and in the order of their numbers. */
#include "ucx/network.h"

#include "diag/abort.h"
#include "serve.h"

#include <stdlib.h>
#include <string.h>

static void answer(hy_peer_t *peer, hy_request_t *request)
{
    const hy_record_t record = {.kind = HY_RECORD_ANSWER, .bytes = (uint32_t)request->bytes};

    request->local = hy_outbox_add(HY_NETWORK, peer, record, NULL);
    peer->is_owed_answers = true;
}

static void serve(hy_peer_t *peer, const hy_record_t *record, const char *payload)
{
    hy_request_t request = {.pe = hy_network.boot.pe,
                            .location = record->location,
                            .bytes = record->bytes,
                            .atomic = (halyard_atomic_t)record->atomic};

    if (record->kind == HY_RECORD_PUT) {
        request.operation = HY_PUT;
        request.local = (void *)payload;
    } else if (record->kind == HY_RECORD_GET) {
        request.operation = HY_GET;
        answer(peer, &request);
    } else {
        request.operation = HY_ATOMIC;
        memcpy(&request.operand, payload, sizeof request.operand);
        if (record->kind == HY_RECORD_FETCH) {
            memcpy(&request.compare, payload + sizeof request.operand, sizeof request.compare);
            answer(peer, &request);
        }
    }
    hy_serve(HY_NETWORK, &request);
}

static const char *take_answer(hy_peer_t *peer, const hy_record_t *record, const char *payload)
{
    hy_flight_t *question = STAILQ_FIRST(&peer->unanswered);

    if (!question || question->body.bytes != record->bytes)
        return "answers what was not asked";
    STAILQ_REMOVE_HEAD(&peer->unanswered, in_queue);
    memcpy(question->body.data, payload, question->body.bytes);
    hy_flight_release(question);
    return NULL;
}

static const char *take_record(hy_peer_t *peer, const hy_record_t *record, const char *payload)
{
    switch (record->kind) {
    case HY_RECORD_ANSWER:
        return take_answer(peer, record, payload);
    case HY_RECORD_ASK_KEY:
        peer->is_owed_key = true;
        peer->key_place = record->location;
        return NULL;
    case HY_RECORD_KEY:
        if (!peer->owes_key)
            return "has a key that was not asked for";
        hy_key_take(peer, record, payload);
        return NULL;
    default:
        serve(peer, record, payload);
        return NULL;
    }
}

/* The message has been checked. */
static const char *take_records(hy_peer_t *peer, const char *message, size_t bytes)
{
    const char *fault = NULL;
    hy_header_t header;
    hy_record_t record;

    memcpy(&header, message, sizeof header);
    for (size_t at = sizeof header; at < bytes && !fault; at += hy_record_size(&record)) {
        memcpy(&record, message + at, sizeof record);
        fault = take_record(peer, &record, message + at + sizeof record);
    }
    hy_serve_finish(HY_NETWORK);
    peer->received = header.number;
    peer->is_owed_receipt |= header.notice == HY_NOTICE_WANTS_RECEIPT;
    return fault;
}

/* UCX does not promise that messages keep their order. */
static void keep_for_later(hy_peer_t *peer, uint64_t number, const char *message, size_t bytes)
{
    hy_early_t *early = hy_allocate(HY_NETWORK, 1, sizeof *early + bytes),
               **location = &peer->early;

    while (*location && (*location)->number < number)
        location = &(*location)->next;
    *early = (hy_early_t){*location, number, bytes};
    memcpy(early->message, message, bytes);
    *location = early;
}

static const char *take_in_order(hy_peer_t *peer, uint64_t number, const char *message,
                                 size_t bytes)
{
    if (number <= peer->received)
        return "repeats an earlier one";
    if (number > peer->received + 1) {
        keep_for_later(peer, number, message, bytes);
        return NULL;
    }

    const char *fault = take_records(peer, message, bytes);
    while (!fault && peer->early && peer->early->number == peer->received + 1) {
        hy_early_t *early = peer->early;

        peer->early = early->next;
        fault = take_records(peer, early->message, early->bytes);
        free(early);
    }
    return fault;
}

static void take_receipt(hy_peer_t *peer, uint64_t receipt)
{
    for (hy_flight_t *message;
         (message = STAILQ_FIRST(&peer->unreceipted)) && message->number <= receipt;) {
        STAILQ_REMOVE_HEAD(&peer->unreceipted, in_queue);
        hy_network.promises--;
        hy_flight_release(message);
    }
}

const char *hy_inbox_accept(const char *message, size_t bytes)
{
    hy_header_t header;

    if (!hy_wire_read_header(message, bytes, hy_network.token, &header))
        return NULL;

    const char *fault = hy_wire_check(message, bytes, hy_network.boot.npes);
    if (fault)
        return fault;

    hy_peer_t *peer = hy_peer_of(HY_NETWORK, (int)header.sender);
    peer->silent_ticks = 0;
    peer->has_left |= header.notice == HY_NOTICE_FAREWELL;
    if (header.notice == HY_NOTICE_JOB_ENDS)
        hy_abort_follow(header.status);
    peer->is_owed_stillness |= header.notice == HY_NOTICE_ASKS_STILLNESS;
    if (header.notice == HY_NOTICE_STILLNESS) {
        memcpy(&peer->stillness, &header.status, sizeof header.status);
        peer->owes_stillness = false;
    }
    take_receipt(peer, header.receipt);
    hy_outbox_make_due(peer);
    return header.number == 0 ? NULL : take_in_order(peer, header.number, message, bytes);
}

static ucs_status_t on_message(void *unused, const void *head, size_t head_bytes, void *message,
                               size_t bytes, const ucp_am_recv_param_t *parameters)
{
    hy_header_t header;

    (void)unused, (void)head, (void)head_bytes;
    /* No PE sends one whose data has yet to be fetched. */
    if (parameters->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV)
        return UCS_OK;

    const char *fault = hy_inbox_accept(message, bytes);
    if (fault && hy_wire_read_header(message, bytes, hy_network.token, &header))
        hy_fatal(HY_NETWORK,
                 "a message from PE %u %s; run one program and one release of Halyard on all PEs",
                 header.sender, fault);
    return UCS_OK;
}

void hy_inbox_listen(const char *call)
{
    const ucp_am_handler_param_t handler = {.field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID |
                                                          UCP_AM_HANDLER_PARAM_FIELD_FLAGS |
                                                          UCP_AM_HANDLER_PARAM_FIELD_CB,
                                            .id = HY_AM_ID,
                                            .flags = UCP_AM_FLAG_WHOLE_MSG,
                                            .cb = on_message};

    hy_ucx_check(call, "listen for messages",
                 hy_ucx.ucp_worker_set_am_recv_handler(hy_ucx_worker, &handler));
}
