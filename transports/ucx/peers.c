#include "ucx/peers.h"

#include "ucx/query.h"
#include "util/descriptors.h"
#include "util/settings.h"
#include "util/system.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/*
 * A peer that ends the job also drops its connections. The loss is reported only after this delay,
 * so that the peer's own message comes first.
 */
#define GRACE_NS (2 * HY_SECOND)

/*
 * UCX may open a socket on each of several devices, and closes them again if one fails. So a few
 * free file descriptors do not prove that there were enough.
 */
enum { SOCKETS_OF_A_CONNECTION = 4 };

hy_peer_t *hy_peer_of(const char *call, int pe)
{
    hy_peer_t *peer = hy_network.by_pe[pe];

    if (HY_LIKELY(peer))
        return peer;
    peer = hy_network.by_pe[pe] = hy_allocate(call, 1, sizeof *peer);
    peer->pe = pe;
    STAILQ_INIT(&peer->tagged_data);
    STAILQ_INIT(&peer->unsent);
    STAILQ_INIT(&peer->unacked);
    STAILQ_INIT(&peer->awaited_responses);
    SLIST_INSERT_HEAD(&hy_network.peers, peer, in_all);
    return peer;
}

void hy_peer_mark_lost(hy_peer_t *peer, ucs_status_t status)
{
    peer->has_connection_failed |= UCS_IS_LINK_ERROR(status) || UCS_IS_ENDPOINT_ERROR(status) ||
                                   status == UCS_ERR_CONNECTION_RESET ||
                                   status == UCS_ERR_NOT_CONNECTED || status == UCS_ERR_UNREACHABLE;
    if (peer->lost_at)
        return;
    peer->lost_at = hy_nanoseconds();
    peer->failure = status;
}

static void on_failure(void *peer, ucp_ep_h endpoint, ucs_status_t status)
{
    (void)endpoint;
    ((hy_peer_t *)peer)->has_connection_failed = true;
    hy_peer_mark_lost(peer, status);
}

void hy_peer_end_job_if_lost(const char *call, const hy_peer_t *peer)
{
    if (peer->lacked_fds)
        hy_fatal(call,
                 "cannot connect to PE %d on %s, because descriptors have run out; close some "
                 "files, or raise the limit on open files (ulimit -n)",
                 peer->pe, peer->host);
    if (!peer->lost_at || hy_nanoseconds() - peer->lost_at <= GRACE_NS)
        return;
    if (peer->has_connection_failed)
        hy_fatal(call,
                 "there is no connection to PE %d on %s (%s); look for that PE's own message or "
                 "exit status, and check its host, its limit on open files and UCX_NET_DEVICES",
                 peer->pe, peer->host, hy_ucx.ucs_status_string(peer->failure));

    char action[48 + HY_HOST_NAME_BYTES];
    snprintf(action, sizeof action, "transfer to or from PE %d on %s", peer->pe, peer->host);
    hy_ucx_check(call, action, peer->failure);
}

/* Coalescing pays over TCP, where each message costs a system call. */
static void choose_coalescing(const char *call, hy_peer_t *peer)
{
    char *transports = hy_ucx_transports(call, peer->endpoint);
    const bool is_auto = hy_settings.batching == HY_BATCHING_AUTO;

    peer->coalesces = is_auto ? strncmp(transports, "tcp/", strlen("tcp/")) == 0
                              : hy_settings.batching == HY_BATCHING_ON;
    if (hy_settings.debug)
        hy_warn(call, "connected to PE %d on %s over %s; small operations travel %s, because %s",
                peer->pe, peer->host, transports, peer->coalesces ? "together" : "one by one",
                !is_auto          ? "of HALYARD_BATCHING"
                : peer->coalesces ? "that is TCP"
                                  : "that is not TCP");
    free(transports);
}

/*
 * UCP_ERR_HANDLING_MODE_PEER is not used: it breaks atomics and narrows the choice of transports.
 */
static void connect_to(const char *call, hy_peer_t *peer)
{
    hy_net_business_card_t *business_card =
        hy_network.boot.lookup(call, peer->pe, sizeof *business_card);
    const ucp_ep_params_t parameters = {.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS |
                                                      UCP_EP_PARAM_FIELD_ERR_HANDLER,
                                        .address = (const ucp_address_t *)business_card->address,
                                        .err_handler = {on_failure, peer}};

    snprintf(peer->host, sizeof peer->host, "%.*s", (int)sizeof business_card->host - 1,
             business_card->host);
    hy_reserve_standard_descriptors();

    const ucs_status_t status = hy_ucx.ucp_ep_create(hy_ucx_worker, &parameters, &peer->endpoint);
    free(business_card);
    if (status != UCS_OK) {
        peer->lacked_fds = !hy_has_descriptors(SOCKETS_OF_A_CONNECTION);
        peer->endpoint = NULL;
        peer->has_connection_failed = true;
        hy_peer_mark_lost(peer, status);
        return;
    }
    peer->nics = hy_ucx_nics_of(call, peer->endpoint);
    choose_coalescing(call, peer);
    hy_network.needs_progress = true;
}

bool hy_peer_try_connect(const char *call, hy_peer_t *peer)
{
    if (HY_UNLIKELY(!peer->endpoint && !peer->lost_at && !hy_network.is_ending))
        connect_to(call, peer);
    return peer->endpoint && !peer->lost_at;
}

hy_peer_t *hy_peer_connected(const char *call, int pe)
{
    hy_peer_t *peer = hy_peer_of(call, pe);

    (void)hy_peer_try_connect(call, peer);
    for (hy_wait_t wait = {0}; HY_UNLIKELY(!peer->endpoint); hy_network_wait_step(call, &wait))
        hy_peer_end_job_if_lost(call, peer);
    return peer;
}
