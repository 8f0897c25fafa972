/* Says how peers are reached, and notices paths that are far slower than the hardware. */
#include "ucx/net.h"

#include "ucx/peers.h"
#include "ucx/query.h"
#include "ucx/rdma.h"

#include <stdlib.h>

static bool explain(const char *call, const hy_peer_t *peer, hy_reason_t *path)
{
    const bool misses_nic =
        peer->nics == HY_NICS_NONE && hy_host_rank(peer->pe) < 0 && hy_rdma_is_present();
    char *transports = hy_ucx_transports(call, peer->endpoint);

    if (peer->nics == HY_NICS_SEVERAL)
        hy_fail(path,
                "the target's CPU for puts, because UCX uses several NICs or rails; list ports "
                "that all reach each other in UCX_NET_DEVICES, so that each PE takes one");
    else if (!misses_nic)
        hy_fail(path, "%.300s", transports);
    else if (hy_ucx_setup.pin_limit < HY_LEAST_PIN_LIMIT)
        hy_fail(path, "TCP, because " HY_PIN_LIMIT_ADVICE, hy_rdma_pin_limit() / HY_KIB);
    else if (hy_ucx_setup.is_chosen_by_user)
        hy_fail(path, "TCP, although this host has an RDMA device; check UCX_TLS and "
                      "UCX_NET_DEVICES, in the environment and in ucx.conf");
    else
        hy_fail(path,
                "TCP, although this host has an RDMA device; check with ibv_devinfo that %s has an "
                "active port too, and with " HY_OSHINFO " that UCX has verbs on both",
                peer->host);
    free(transports);
    return misses_nic || peer->nics == HY_NICS_SEVERAL;
}

bool hy_net_explain(const char *call, int pe, hy_reason_t *path)
{
    hy_network_lock(call);

    const bool is_slow = explain(call, hy_peer_connected(call, pe), path);
    hy_network_unlock_and_wake(call);
    return is_slow;
}

/* A user who has asked for TCP need not be told. */
bool hy_net_has_slow_path(const char *call, hy_reason_t *why)
{
    const bool wants_tcp =
        hy_ucx_setup.is_chosen_by_user && hy_ucx_setup.pin_limit >= HY_LEAST_PIN_LIMIT;
    bool is_slow = false;
    hy_reason_t path;

    hy_network_lock(call);
    for (const hy_peer_t *peer = SLIST_FIRST(&hy_network.peers); peer && !is_slow;
         peer = SLIST_NEXT(peer, in_all)) {
        is_slow = peer->endpoint && !(wants_tcp && peer->nics == HY_NICS_NONE) &&
                  explain(call, peer, &path);
        if (is_slow)
            hy_fail(why, "the path to PE %d on %.64s is slow: %.280s", peer->pe, peer->host,
                    path.text);
    }
    hy_network_unlock(call);
    return is_slow;
}
