#include "ucx/tagged_data.h"

#include "serve.h"
#include "ucx/outstanding.h"
#include "ucx/peers.h"
#include "ucx/send.h"
#include "ucx/tagged.h"

#include <stdlib.h>

/*
 * An entry is an operation whose `body` is its buffer, once it has one. While UCX fills or drains
 * that, it holds a second reference.
 */
static unsigned taken_buffers; /* A bit for each. */
static char *host_buffers;     /* They serve requests for host memory. */

ucp_tag_t hy_tagged_data_tag(int origin, int target, uint64_t number)
{
    return hy_mix(hy_mix(hy_mix(~hy_network.token, (uint64_t)origin), (uint64_t)target), number);
}

void hy_tagged_data_add(hy_peer_t *peer, const hy_am_entry_t *entry, uint64_t number)
{
    hy_outstanding_t *op = hy_outstanding_new(HY_NETWORK, peer, 0, NULL);

    op->number = number;
    op->body.data = NULL;
    op->request = (hy_request_t){.operation = entry->kind == HY_AM_TAGGED_PUT ? HY_PUT : HY_GET,
                                 .pe = hy_network.boot.pe,
                                 .location = entry->location,
                                 .bytes = entry->bytes};
    if (STAILQ_EMPTY(&peer->tagged_data))
        TAILQ_INSERT_TAIL(&hy_network.serving, peer, in_serving);
    STAILQ_INSERT_TAIL(&peer->tagged_data, op, in_queue);
}

/* The `bytes` of the body are the buffer's index. */
static void take_buffer(hy_outstanding_t *op)
{
    const unsigned index = (unsigned)__builtin_ctz(~taken_buffers);
    const bool is_on_gpu = hy_sym_offset_is_on_gpu(op->request.location);

    if (!is_on_gpu && !host_buffers)
        host_buffers = hy_allocate(HY_NETWORK, HY_SERVER_BUFFERS, HY_SERVER_BUFFER_BYTES);
    taken_buffers |= 1U << index;
    op->body.bytes = index;
    op->request.local = op->body.data = (is_on_gpu ? hy_gpu_server()->buffers : host_buffers) +
                                        (size_t)index * HY_SERVER_BUFFER_BYTES;
}

static void release_buffer(hy_outstanding_t *op)
{
    taken_buffers &= ~(1U << op->body.bytes);
    op->peer->silent_ticks = 0;
    hy_outstanding_release(op);
}

static void move_data(hy_outstanding_t *op)
{
    hy_tagged_start(op, op->request.operation == HY_GET, op->body.data, op->request.bytes,
                    hy_tagged_data_tag(op->peer->pe, hy_network.boot.pe, op->number));
}

/* A peer gets a buffer only while it has fewer than are free, so a stalled one cannot take all. */
static bool start_entries(hy_peer_t *peer)
{
    int held = 0;
    bool has_started = false;

    for (hy_outstanding_t *op = STAILQ_FIRST(&peer->tagged_data);
         op && held < HY_SERVER_BUFFERS - __builtin_popcount(taken_buffers);
         op = STAILQ_NEXT(op, in_queue), held++) {
        if (op->body.data)
            continue;
        take_buffer(op);
        has_started = true;
        if (op->request.operation == HY_PUT) {
            op->refcount++;
            move_data(op);
        }
    }
    return has_started;
}

static void remove_first(hy_peer_t *peer)
{
    STAILQ_REMOVE_HEAD(&peer->tagged_data, in_queue);
    if (STAILQ_EMPTY(&peer->tagged_data))
        TAILQ_REMOVE(&hy_network.serving, peer, in_serving);
}

/* The copy takes microseconds, in which the network goes on filling the other buffers. */
static bool finish_first(hy_peer_t *peer)
{
    hy_outstanding_t *op = STAILQ_FIRST(&peer->tagged_data);

    if (!op || !op->body.data || op->refcount > 1)
        return false;
    remove_first(peer);
    hy_serve(HY_NETWORK, &op->request);
    hy_serve_finish(HY_NETWORK);
    if (op->request.operation == HY_PUT) {
        peer->needs_ack = true;
        hy_send_schedule(peer);
        release_buffer(op);
    } else {
        op->continuation = release_buffer;
        move_data(op);
    }
    return true;
}

bool hy_tagged_data_progress(hy_peer_t *peer)
{
    if (!hy_peer_try_connect(HY_NETWORK, peer))
        return false;

    const bool has_started = start_entries(peer);
    return finish_first(peer) || has_started;
}

void hy_tagged_data_drop(hy_peer_t *peer)
{
    for (hy_outstanding_t *op; (op = STAILQ_FIRST(&peer->tagged_data));
         hy_outstanding_release(op)) {
        op->refcount = 1;
        remove_first(peer);
    }
}

void hy_tagged_data_stop(void)
{
    free(host_buffers);
    host_buffers = NULL;
    taken_buffers = 0;
}
