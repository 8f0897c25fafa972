#include "ucx/receive.h"

#include "diag/abort.h"
#include "serve.h"
#include "ucx/outstanding.h"
#include "ucx/peers.h"
#include "ucx/rkeys.h"
#include "ucx/send.h"
#include "ucx/tagged_data.h"

#include <stdlib.h>
#include <string.h>

static void add_response(hy_peer_t *peer, hy_request_t *request)
{
    const hy_am_entry_t entry = {.kind = HY_AM_RESPONSE, .bytes = (uint32_t)request->bytes};

    request->local = hy_send_add_entry(HY_NETWORK, peer, entry, NULL);
    peer->needs_responses = true;
}

static void serve(hy_peer_t *peer, const hy_am_entry_t *entry, const char *payload)
{
    hy_request_t request = {.pe = hy_network.boot.pe,
                            .location = entry->location,
                            .bytes = entry->bytes,
                            .atomic = (halyard_atomic_t)entry->atomic};

    if (entry->kind == HY_AM_PUT) {
        request.operation = HY_PUT;
        request.local = (void *)payload;
    } else if (entry->kind == HY_AM_GET) {
        request.operation = HY_GET;
        add_response(peer, &request);
    } else {
        request.operation = HY_ATOMIC;
        memcpy(&request.operand, payload, sizeof request.operand);
        if (entry->kind == HY_AM_FETCHING_AMO) {
            memcpy(&request.compare, payload + sizeof request.operand, sizeof request.compare);
            add_response(peer, &request);
        }
    }
    hy_serve(HY_NETWORK, &request);
}

static const char *handle_response(hy_peer_t *peer, const hy_am_entry_t *entry, const char *payload)
{
    hy_outstanding_t *response = STAILQ_FIRST(&peer->awaited_responses);

    if (!response || response->body.bytes != entry->bytes)
        return "has a response that matches no request";
    STAILQ_REMOVE_HEAD(&peer->awaited_responses, in_queue);
    memcpy(response->body.data, payload, response->body.bytes);
    hy_outstanding_release(response);
    return NULL;
}

static const char *handle_entry(hy_peer_t *peer, const hy_am_entry_t *entry, const char *payload)
{
    switch (entry->kind) {
    case HY_AM_RESPONSE:
        return handle_response(peer, entry, payload);
    case HY_AM_RKEY_REQUEST:
        peer->needs_rkey = true;
        peer->rkey_location = entry->location;
        return NULL;
    case HY_AM_RKEY:
        if (!peer->is_rkey_requested)
            return "has an rkey that was not requested";
        hy_rkey_unpack(peer, entry, payload);
        return NULL;
    case HY_AM_GPU_FLUSH:
        hy_network_flush_gpu_writes();
        return NULL;
    case HY_AM_TAGGED_PUT:
    case HY_AM_TAGGED_GET:
        hy_tagged_data_add(peer, entry, peer->received + 1);
        return NULL;
    default:
        serve(peer, entry, payload);
        return NULL;
    }
}

/* The message must have passed hy_wire_check. */
static const char *handle_entries(hy_peer_t *peer, const char *message, size_t bytes)
{
    const char *fault = NULL;
    hy_am_header_t header;
    hy_am_entry_t entry;

    memcpy(&header, message, sizeof header);
    for (size_t at = sizeof header; at < bytes && !fault; at += hy_am_entry_size(&entry)) {
        memcpy(&entry, message + at, sizeof entry);
        fault = handle_entry(peer, &entry, message + at + sizeof entry);
    }
    hy_serve_finish(HY_NETWORK);
    peer->received = header.number;
    peer->turns = peer->sent_this_turn == 1 ? peer->turns + 1 : 0;
    peer->sent_this_turn = 0;
    peer->needs_ack |=
        header.control == HY_AM_CONTROL_WANTS_ACK && STAILQ_EMPTY(&peer->tagged_data);
    return fault;
}

/* UCX does not promise that messages keep their order. */
static void keep_out_of_order(hy_peer_t *peer, uint64_t number, const char *message, size_t bytes)
{
    hy_out_of_order_t *kept = hy_allocate(HY_NETWORK, 1, sizeof *kept + bytes),
                      **link = &peer->out_of_order;

    while (*link && (*link)->number < number)
        link = &(*link)->next;
    *kept = (hy_out_of_order_t){*link, number, bytes};
    memcpy(kept->message, message, bytes);
    *link = kept;
}

/* Only a further entry with tagged data may begin while earlier ones are not finished. */
static bool is_due(const hy_peer_t *peer, uint64_t number, const char *message, size_t bytes)
{
    hy_am_entry_t first = {0};

    if (number != peer->received + 1 || STAILQ_EMPTY(&peer->tagged_data))
        return number == peer->received + 1;
    if (bytes > sizeof(hy_am_header_t))
        memcpy(&first, message + sizeof(hy_am_header_t), sizeof first);
    return hy_am_entry_is_tagged(&first);
}

static const char *handle_kept(hy_peer_t *peer)
{
    const char *fault = NULL;

    for (hy_out_of_order_t *kept; !fault && (kept = peer->out_of_order) &&
                                  is_due(peer, kept->number, kept->message, kept->bytes);
         free(kept)) {
        peer->out_of_order = kept->next;
        fault = handle_entries(peer, kept->message, kept->bytes);
    }
    return fault;
}

static const char *handle_in_order(hy_peer_t *peer, uint64_t number, const char *message,
                                   size_t bytes)
{
    if (number <= peer->received)
        return "repeats an earlier one";
    if (!is_due(peer, number, message, bytes)) {
        keep_out_of_order(peer, number, message, bytes);
        return NULL;
    }

    const char *fault = handle_entries(peer, message, bytes);
    return fault ? fault : handle_kept(peer);
}

static void handle_ack(hy_peer_t *peer, uint64_t ack)
{
    for (hy_outstanding_t *message;
         (message = STAILQ_FIRST(&peer->unacked)) && message->number <= ack;) {
        STAILQ_REMOVE_HEAD(&peer->unacked, in_queue);
        hy_network.outstanding_count--;
        hy_outstanding_release(message);
    }
    peer->has_unasked_ack &= !STAILQ_EMPTY(&peer->unacked);
}

const char *hy_receive_message(const char *message, size_t bytes)
{
    hy_am_header_t header;

    if (!hy_wire_read_header(message, bytes, hy_network.token, &header))
        return NULL;

    const char *fault = hy_wire_check(message, bytes, hy_network.boot.npes);
    if (fault)
        return fault;

    hy_peer_t *peer = hy_peer_of(HY_NETWORK, (int)header.sender);
    peer->silent_ticks = 0;
    peer->has_disconnected |= header.control == HY_AM_CONTROL_DISCONNECT;
    if (header.control == HY_AM_CONTROL_ABORT)
        hy_abort_follow(header.status);
    peer->needs_stall |= header.control == HY_AM_CONTROL_STALL_REQUEST;
    if (header.control == HY_AM_CONTROL_STALL_RESPONSE) {
        memcpy(&peer->stall, &header.status, sizeof header.status);
        peer->is_stall_requested = false;
    }
    handle_ack(peer, header.ack);
    hy_send_schedule(peer);
    return header.number == 0 ? NULL : handle_in_order(peer, header.number, message, bytes);
}

static _Noreturn void reject(unsigned sender, const char *fault)
{
    hy_fatal(HY_NETWORK,
             "a message from PE %u %s; run one program and one release of Halyard on all PEs",
             sender, fault);
}

unsigned hy_receive_progress(void)
{
    unsigned events = 0;

    for (hy_peer_t *peer = TAILQ_FIRST(&hy_network.serving), *next; peer; peer = next) {
        next = TAILQ_NEXT(peer, in_serving);
        if (!hy_tagged_data_progress(peer))
            continue;
        events++;
        hy_send_schedule(peer);

        const char *fault = handle_kept(peer);
        if (fault)
            reject((unsigned)peer->pe, fault);
    }
    return events;
}

static ucs_status_t on_message(void *unused, const void *ucx_header, size_t ucx_header_bytes,
                               void *message, size_t bytes, const ucp_am_recv_param_t *parameters)
{
    hy_am_header_t header;

    (void)unused, (void)ucx_header, (void)ucx_header_bytes;
    /* PEs send only eager messages, so a rendezvous is not from this job. */
    if (parameters->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV)
        return UCS_OK;

    const char *fault = hy_receive_message(message, bytes);
    if (fault && hy_wire_read_header(message, bytes, hy_network.token, &header))
        reject(header.sender, fault);
    return UCS_OK;
}

void hy_receive_start(const char *call)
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
