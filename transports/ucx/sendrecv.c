/* The steps of collectives. UCX matches their messages, and buffers unexpected ones. */
#include "ucx/net.h"

#include "ucx/outstanding.h"
#include "ucx/peers.h"
#include "ucx/progress.h"
#include "ucx/tagged.h"
#include "util/fiber.h"

static ucp_tag_t tag_from(uint64_t tag, int sender)
{
    return hy_mix(tag ^ hy_network.token, (uint64_t)sender);
}

/*
 * Over TCP a rendezvous takes two round trips, which cost more than the copy that it saves unless
 * the message is long. So a shorter one is cut into pieces that UCX sends eagerly.
 */
static size_t piece_bytes(const hy_peer_t *peer, size_t bytes)
{
    const size_t eager_piece = 255 * HY_KIB, longest_eager = HY_MIB;

    return peer->nics == HY_NICS_NONE && bytes <= longest_eager ? eager_piece : bytes;
}

static void start(const char *call, const hy_tagged_message_t *message, _Atomic int *awaited)
{
    hy_peer_t *peer = hy_peer_connected(call, message->pe);
    const size_t piece = piece_bytes(peer, message->bytes);
    const ucp_tag_t tag =
        tag_from(message->tag, message->is_incoming ? peer->pe : hy_network.boot.pe);

    peer->has_unacked_tagged |= !message->is_incoming;
    for (size_t at = 0; at < message->bytes; at += piece)
        hy_tagged_start(hy_outstanding_new(call, peer, 0, awaited), !message->is_incoming,
                        (char *)message->data + at, hy_min(piece, message->bytes - at), tag);
}

/* A thread polls for a while before it backs off, but a fiber must not hold up its poller. */
static void await_on_fiber(const char *call, _Atomic int *awaited,
                           const hy_wait_group_t *wait_group)
{
    hy_network_unlock_and_wake(call);
    for (hy_wait_t wait = {0}; atomic_load_explicit(awaited, memory_order_acquire) > 0;)
        if (hy_wait_back_off(&wait))
            hy_network_record_wait(call, &wait, wait_group);
}

void hy_net_sendrecv(const char *call, const hy_wait_group_t *wait_group, bool is_first_step,
                     const hy_tagged_message_t *messages, int count)
{
    _Atomic int awaited = 0;

    hy_network_lock(call);
    hy_progress_enter();
    for (const hy_tagged_message_t *message = messages; message < messages + count; message++)
        start(call, message, &awaited);
    hy_progress_leave();
    if (HY_UNLIKELY(hy_fiber_current()))
        await_on_fiber(call, &awaited, is_first_step ? wait_group : NULL);
    else
        hy_progress_await_count(call, &awaited, is_first_step ? wait_group : NULL);
}
