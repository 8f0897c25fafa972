/* The PEs that this one has been in contact with, and whether they are still there. */
#include "ucx/network.h"

#include "boot/placement.h"
#include "util/descriptors.h"
#include "util/settings.h"
#include "util/system.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A peer that ends the job also drops its connections, and its own words should come first. */
#define GRACE_NS (2 * HY_SECOND)

enum { LEAST_TICKS_IN_A_TIMEOUT = 8 };

/* UCX may use several devices, and gives back the sockets that it got before it failed. */
enum { SOCKETS_OF_A_CONNECTION = 4 };

hy_network_t hy_network;

void hy_peers_start(const char *call, const hy_boot_t *boot)
{
    hy_network = (hy_network_t){
        .boot = *boot, .by_pe = hy_allocate(call, (size_t)boot->npes, sizeof(hy_peer_t *))};
    STAILQ_INIT(&hy_network.due);
}

hy_peer_t *hy_peer_of(const char *call, int pe)
{
    hy_peer_t *peer = hy_network.by_pe[pe];

    if (HY_LIKELY(peer))
        return peer;
    peer = hy_network.by_pe[pe] = hy_allocate(call, 1, sizeof *peer);
    peer->pe = pe;
    STAILQ_INIT(&peer->unsent);
    STAILQ_INIT(&peer->unreceipted);
    STAILQ_INIT(&peer->unanswered);
    SLIST_INSERT_HEAD(&hy_network.peers, peer, in_all);
    return peer;
}

void hy_peer_lose(hy_peer_t *peer, ucs_status_t status)
{
    if (peer->lost_at)
        return;
    peer->lost_at = hy_nanoseconds();
    peer->failure = status;
}

static void on_failure(void *peer, ucp_ep_h endpoint, ucs_status_t status)
{
    (void)endpoint;
    hy_peer_lose(peer, status);
}

static void end_job_if_lost(const char *call, const hy_peer_t *peer)
{
    if (peer->lacked_descriptors)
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

/* Over TCP, each message costs a system call. */
static void choose_batching(const char *call, hy_peer_t *peer)
{
    char *transports = hy_ucx_transports(call, peer->endpoint);
    const bool is_auto = hy_settings.batching == HY_BATCHING_AUTO;

    peer->batches = is_auto ? strncmp(transports, "tcp/", strlen("tcp/")) == 0
                            : hy_settings.batching == HY_BATCHING_ON;
    if (hy_settings.debug)
        hy_warn(call, "connected to PE %d on %s over %s; small operations travel %s, because %s",
                peer->pe, peer->host, transports, peer->batches ? "together" : "one by one",
                !is_auto        ? "of HALYARD_BATCHING"
                : peer->batches ? "that is TCP"
                                : "that is not TCP");
    free(transports);
}

/* UCX's mode for handling peers' failures breaks atomics and narrows its choice of transports. */
static void connect_to(const char *call, hy_peer_t *peer)
{
    hy_net_card_t *card = hy_network.boot.lookup(call, peer->pe, sizeof *card);
    const ucp_ep_params_t parameters = {.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS |
                                                      UCP_EP_PARAM_FIELD_ERR_HANDLER,
                                        .address = (const ucp_address_t *)card->address,
                                        .err_handler = {on_failure, peer}};

    snprintf(peer->host, sizeof peer->host, "%.*s", (int)sizeof card->host - 1, card->host);
    hy_reserve_standard_descriptors();

    const ucs_status_t status = hy_ucx.ucp_ep_create(hy_ucx_worker, &parameters, &peer->endpoint);
    free(card);
    if (status != UCS_OK) {
        peer->lacked_descriptors = !hy_has_descriptors(SOCKETS_OF_A_CONNECTION);
        peer->endpoint = NULL;
        hy_peer_lose(peer, status);
        return;
    }
    choose_batching(call, peer);
    hy_network.has_left_work = true;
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
    for (hy_wait_t wait = {0}; HY_UNLIKELY(!peer->endpoint); hy_net_pause(call, &wait))
        end_job_if_lost(call, peer);
    return peer;
}

/* An answer to an earlier question that comes meanwhile serves as well. */
/* Returns false if the answer is slow to come. */
static bool ask_for_stall(const char *call, int pe, hy_stall_t *answer)
{
    const uint64_t deadline = hy_nanoseconds() + HY_WAIT_RECORD_PERIOD_NS;

    hy_net_lock(call);

    hy_peer_t *peer = hy_peer_of(call, pe);
    if (!peer->owes_stillness && !peer->has_left)
        hy_outbox_send_notice(call, peer, HY_NOTICE_ASKS_STILLNESS, 0);
    peer->owes_stillness = true;
    for (hy_wait_t wait = {0}; peer->owes_stillness && hy_nanoseconds() < deadline;)
        hy_net_pause(call, &wait);

    const bool has_answered = !peer->owes_stillness;
    *answer = peer->stillness;
    hy_net_unlock_and_nudge(call);
    return has_answered;
}

/* An empty message, which the peer's thread receipts whatever its program is doing. */
static void call_on(hy_peer_t *peer)
{
    if (!STAILQ_EMPTY(&peer->unreceipted))
        return;
    hy_outbox_open(HY_NETWORK, peer, 0, NULL)->wants_receipt = true;
    hy_outbox_close(peer);
}

/* Silence is counted in ticks, so the time that a whole job spends suspended does not count. */
static void watch(hy_peer_t *peer, bool is_expected, size_t timeout, uint64_t tick_ns)
{
    end_job_if_lost(HY_NETWORK, peer);
    if (!is_expected) {
        peer->silent_ticks = 0;
        return;
    }
    if (peer->silent_ticks++ > 0 || peer->load == 0)
        call_on(peer);
    if (timeout > 0 && (peer->silent_ticks + 1) * tick_ns >= timeout * HY_SECOND)
        hy_fatal(HY_NETWORK,
                 "PE %d on %s does not answer; check the network and that host, or raise "
                 "HALYARD_NETWORK_TIMEOUT from %zu seconds",
                 peer->pe, peer->host, timeout);
}

/* Each PE also watches the next, so a loss is noticed while nobody has business with the lost. */
uint64_t hy_peers_watch(bool is_first)
{
    const size_t timeout = hy_settings.network_timeout;
    const uint64_t tick_ns =
        timeout > 0 ? hy_min(HY_SECOND, timeout * HY_SECOND / LEAST_TICKS_IN_A_TIMEOUT) : HY_SECOND;
    const hy_peer_t *next =
        is_first || hy_network.is_draining
            ? NULL
            : hy_peer_of(HY_NETWORK, (hy_network.boot.pe + 1) % hy_network.boot.npes);

    for (hy_peer_t *peer = SLIST_FIRST(&hy_network.peers); peer; peer = SLIST_NEXT(peer, in_all))
        if (!peer->has_left)
            watch(peer, peer == next || peer->load > 0 || peer->owes_key, timeout, tick_ns);
    return tick_ns;
}

static void drop_messages(hy_peer_t *peer)
{
    hy_outbox_close(peer);
    for (hy_flight_t *message; (message = STAILQ_FIRST(&peer->unsent)); message->then(message))
        STAILQ_REMOVE_HEAD(&peer->unsent, in_queue);
    for (hy_flight_t *message; (message = STAILQ_FIRST(&peer->unreceipted));
         hy_flight_release(message))
        STAILQ_REMOVE_HEAD(&peer->unreceipted, in_queue);
    for (hy_early_t *early; (early = peer->early); free(early))
        peer->early = early->next;
}

void hy_peers_stop(void)
{
    for (hy_peer_t *peer = SLIST_FIRST(&hy_network.peers); peer; peer = SLIST_NEXT(peer, in_all))
        drop_messages(peer);
    for (hy_peer_t *peer; (peer = SLIST_FIRST(&hy_network.peers)); free(peer))
        SLIST_REMOVE_HEAD(&hy_network.peers, in_all);
    free(hy_network.by_pe);
    hy_network = (hy_network_t){0};
    hy_flights_forget();
}

/* Each must have been still since before the first was asked. One that is not is asked first next
 * time. */
bool hy_net_are_other_hosts_stalled(const char *call, bool *has_waiter)
{
    static int run;
    const uint64_t start = hy_nanoseconds();

    for (int asked = 0; asked < hy_runs.count; asked++, run = (run + 1) % hy_runs.count) {
        hy_stall_t there;

        if (hy_host_rank(hy_runs.firsts[run]) >= 0)
            continue;
        if (!ask_for_stall(call, hy_runs.firsts[run], &there) ||
            there.milliseconds * HY_MILLISECOND < hy_nanoseconds() - start + HY_STALL_NS)
            return false;
        *has_waiter |= there.has_waiter;
    }
    return true;
}
