/*
 * Tagged send and receive. UCX matches the messages, buffers unexpected ones and moves data by
 * RDMA.
 */
#include "ucx/net.h"

#include "ucx/outstanding.h"
#include "ucx/peers.h"
#include "ucx/progress.h"
#include "util/fiber.h"

static void on_received(void *request, ucs_status_t status, const ucp_tag_recv_info_t *info,
                        void *context)
{
    const hy_outstanding_t *op = context;

    (void)info;
    op->peer->silent_ticks = 0;
    hy_outstanding_on_done(request, status, context);
}

static ucp_tag_t tag_from(uint64_t tag, int sender)
{
    return hy_mix(tag ^ hy_network.token, (uint64_t)sender);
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
    const uint64_t tag = wait_group->tag;
    _Atomic int awaited = 0;

    hy_network_lock(call);
    for (const hy_tagged_message_t *message = messages; message < messages + count; message++) {
        hy_peer_t *peer = hy_peer_connected(call, message->pe);
        hy_outstanding_t *op = hy_outstanding_new(call, peer, 0, &awaited);
        ucp_request_param_t parameters = hy_outstanding_parameters(op);

        if (message->is_incoming) {
            parameters.cb.recv = on_received;
            hy_outstanding_track(
                op, hy_ucx.ucp_tag_recv_nbx(hy_ucx_worker, message->data, message->bytes,
                                            tag_from(tag, peer->pe), ~(ucp_tag_t)0, &parameters));
        } else {
            peer->has_unacked_tagged = true;
            hy_outstanding_track(
                op, hy_ucx.ucp_tag_send_nbx(peer->endpoint, message->data, message->bytes,
                                            tag_from(tag, hy_network.boot.pe), &parameters));
        }
    }
    if (HY_UNLIKELY(hy_fiber_current()))
        await_on_fiber(call, &awaited, is_first_step ? wait_group : NULL);
    else
        hy_progress_await_count(call, &awaited, is_first_step ? wait_group : NULL);
}
