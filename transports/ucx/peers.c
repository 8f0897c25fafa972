/* The table of PEs that this one has been in contact with, and the connections to them. */
#include "ucx/network.h"

#include "boot/placement.h"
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

enum { LEAST_TICKS_IN_A_TIMEOUT = 8 };

/*
 * UCX may open a socket on each of several devices, and closes them again if one fails. So a few
 * free file descriptors do not prove that there were enough.
 */
enum { SOCKETS_OF_A_CONNECTION = 4 };

hy_network_t hy_network;

void hy_network_init(const char *call, const hy_boot_t *boot)
{
    hy_network = (hy_network_t){
        .boot = *boot, .by_pe = hy_allocate(call, (size_t)boot->npes, sizeof(hy_peer_t *))};
    STAILQ_INIT(&hy_network.scheduled);
}

hy_peer_t *hy_peer_of(const char *call, int pe)
{
    hy_peer_t *peer = hy_network.by_pe[pe];

    if (HY_LIKELY(peer))
        return peer;
    peer = hy_network.by_pe[pe] = hy_allocate(call, 1, sizeof *peer);
    peer->pe = pe;
    STAILQ_INIT(&peer->unsent);
    STAILQ_INIT(&peer->unacked);
    STAILQ_INIT(&peer->awaited_responses);
    SLIST_INSERT_HEAD(&hy_network.peers, peer, in_all);
    return peer;
}

void hy_peer_mark_lost(hy_peer_t *peer, ucs_status_t status)
{
    if (peer->lost_at)
        return;
    peer->lost_at = hy_nanoseconds();
    peer->failure = status;
}

static void on_failure(void *peer, ucp_ep_h endpoint, ucs_status_t status)
{
    (void)endpoint;
    hy_peer_mark_lost(peer, status);
}

static void hy_peer_end_job_if_lost(const char *call, const hy_peer_t *peer)
{
    if (peer->lacked_fds)
        hy_fatal(call,
                 "cannot connect to PE %d on %s, because descriptors have run out; close some "
                 "files, or raise the limit on open files (ulimit -n)",
                 peer->pe, peer->host);
    if (peer->lost_at && hy_nanoseconds() - peer->lost_at > GRACE_NS)
        hy_fatal(call,
                 "there is no connection to PE %d on %s (%s); look for that PE's own message or "
                 "exit status, and check its host, its limit on open files and UCX_NET_DEVICES",
                 peer->pe, peer->host, hy_ucx.ucs_status_string(peer->failure));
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
        hy_peer_mark_lost(peer, status);
        return;
    }
    choose_coalescing(call, peer);
    hy_network.needs_progress = true;
}

bool hy_peer_try_connect(const char *call, hy_peer_t *peer)
{
    if (HY_UNLIKELY(!peer->endpoint && !peer->lost_at))
        connect_to(call, peer);
    return !peer->lost_at;
}

hy_peer_t *hy_peer_connected(const char *call, int pe)
{
    hy_peer_t *peer = hy_peer_of(call, pe);

    (void)hy_peer_try_connect(call, peer);
    for (hy_wait_t wait = {0}; HY_UNLIKELY(!peer->endpoint); hy_network_wait_step(call, &wait))
        hy_peer_end_job_if_lost(call, peer);
    return peer;
}

/*
 * Returns false if the response does not come in time. A late response to an earlier request serves
 * as well, if it comes meanwhile.
 */
static bool request_stall(const char *call, int pe, hy_stall_t *stall)
{
    const uint64_t deadline = hy_nanoseconds() + HY_WAIT_RECORD_PERIOD_NS;

    hy_network_lock(call);

    hy_peer_t *peer = hy_peer_of(call, pe);
    if (!peer->is_stall_requested && !peer->has_disconnected)
        hy_send_control(call, peer, HY_AM_CONTROL_STALL_REQUEST, 0);
    peer->is_stall_requested = true;
    for (hy_wait_t wait = {0}; peer->is_stall_requested && hy_nanoseconds() < deadline;)
        hy_network_wait_step(call, &wait);

    const bool has_responded = !peer->is_stall_requested;
    *stall = peer->stall;
    hy_network_unlock_and_wake(call);
    return has_responded;
}

/* A keepalive is an empty message, which the peer acks whatever its program is doing. */
static void send_keepalive(hy_peer_t *peer)
{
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

static void drop_messages(hy_peer_t *peer)
{
    hy_send_close_message(peer);
    for (hy_outstanding_t *message; (message = STAILQ_FIRST(&peer->unsent));
         message->continuation(message))
        STAILQ_REMOVE_HEAD(&peer->unsent, in_queue);
    for (hy_outstanding_t *message; (message = STAILQ_FIRST(&peer->unacked));
         hy_outstanding_release(message))
        STAILQ_REMOVE_HEAD(&peer->unacked, in_queue);
    for (hy_out_of_order_t *kept; (kept = peer->out_of_order); free(kept))
        peer->out_of_order = kept->next;
}

void hy_lifecycle_free_state(void)
{
    for (hy_peer_t *peer = SLIST_FIRST(&hy_network.peers); peer; peer = SLIST_NEXT(peer, in_all))
        drop_messages(peer);
    for (hy_peer_t *peer; (peer = SLIST_FIRST(&hy_network.peers)); free(peer))
        SLIST_REMOVE_HEAD(&hy_network.peers, in_all);
    free(hy_network.by_pe);
    hy_network = (hy_network_t){0};
    hy_outstanding_free_pools();
}

/*
 * Every host must have been stalled since before the first one was asked. A host that was not is
 * asked first the next time.
 */
bool hy_net_are_other_hosts_stalled(const char *call, bool *has_waiter)
{
    static int run;
    const uint64_t start = hy_nanoseconds();

    for (int asked = 0; asked < hy_runs.count; asked++, run = (run + 1) % hy_runs.count) {
        hy_stall_t stall;

        if (hy_host_rank(hy_runs.firsts[run]) >= 0)
            continue;
        if (!request_stall(call, hy_runs.firsts[run], &stall) ||
            stall.milliseconds * HY_MILLISECOND < hy_nanoseconds() - start + HY_STALL_NS)
            return false;
        *has_waiter |= stall.has_waiter;
    }
    return true;
}
