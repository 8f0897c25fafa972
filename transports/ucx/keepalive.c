#include "ucx/keepalive.h"

#include "ucx/peers.h"
#include "ucx/send.h"
#include "util/settings.h"

enum { LEAST_TICKS_IN_A_TIMEOUT = 8 };

/* A keepalive is an empty message, which the peer acks whatever its program is doing. */
static void send_keepalive(hy_peer_t *peer)
{
    hy_send_ask_for_ack(HY_NETWORK, peer);
    if (!STAILQ_EMPTY(&peer->unacked))
        return;
    hy_send_open_message(HY_NETWORK, peer, 0, NULL)->wants_ack = true;
    hy_send_close_message(peer);
}

/* Silence is counted in ticks, so the time that a whole job spends suspended does not count. */
static void check_peer(hy_peer_t *peer, bool is_expected, size_t timeout, uint64_t tick_ns)
{
    hy_peer_end_job_if_lost(HY_NETWORK, peer);
    if (!is_expected) {
        peer->silent_ticks = 0;
        return;
    }
    if (peer->silent_ticks++ > 0 || peer->footprint == 0)
        send_keepalive(peer);
    if (timeout > 0 && (peer->silent_ticks + 1) * tick_ns >= timeout * HY_SECOND)
        hy_fatal(HY_NETWORK,
                 "PE %d on %s does not answer; check the network and that host, or raise "
                 "HALYARD_NETWORK_TIMEOUT from %zu seconds",
                 peer->pe, peer->host, timeout);
}

/*
 * Each PE also checks the next one, so that a lost PE is noticed even if nobody is waiting for it.
 */
uint64_t hy_keepalive_tick(bool is_first)
{
    const size_t timeout = hy_settings.network_timeout;
    const uint64_t tick_ns =
        timeout > 0 ? hy_min(HY_SECOND, timeout * HY_SECOND / LEAST_TICKS_IN_A_TIMEOUT) : HY_SECOND;
    const hy_peer_t *next =
        is_first || hy_network.is_draining
            ? NULL
            : hy_peer_of(HY_NETWORK, (hy_network.boot.pe + 1) % hy_network.boot.npes);

    for (hy_peer_t *peer = SLIST_FIRST(&hy_network.peers); peer; peer = SLIST_NEXT(peer, in_all))
        if (!peer->has_disconnected)
            check_peer(peer, peer == next || peer->footprint > 0 || peer->is_rkey_requested,
                       timeout, tick_ns);
    return tick_ns;
}
