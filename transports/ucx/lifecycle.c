/* Starts and stops the transport, and tells other hosts when the job ends early. */
#include "ucx/lifecycle.h"

#include "boot/job.h"
#include "diag/abort.h"
#include "memory/host_heap.h"
#include "ucx/context.h"
#include "ucx/outstanding.h"
#include "ucx/peers.h"
#include "ucx/progress.h"
#include "ucx/query.h"
#include "ucx/rdma.h"
#include "ucx/receive.h"
#include "ucx/registration.h"
#include "ucx/rkeys.h"
#include "ucx/send.h"
#include "ucx/tagged_data.h"
#include "util/thread.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

enum { DISCONNECT_TIMEOUT_MS = 5000, LOCK_TIMEOUT_MS = 1000, ABORT_TIMEOUT_MS = 100 };
enum { SLEEP_NS = 100000 };

static pid_t owner; /* A forked child has the sockets, but must leave them alone. */

static uint64_t milliseconds_from_now(int count)
{
    return hy_nanoseconds() + (uint64_t)count * HY_MILLISECOND;
}

/*
 * The wait has a deadline because this very thread may hold the lock, if it is in a signal handler.
 */
static bool lock_before(uint64_t deadline)
{
    while (!hy_network_try_lock(HY_NETWORK)) {
        if (hy_nanoseconds() > deadline)
            return false;
        hy_sleep(SLEEP_NS);
    }
    return true;
}

static bool has_other_hosts(void)
{
    return getpid() == owner && hy_host.size < hy_network.boot.npes;
}

/*
 * Each PE forwards the abort word to its connected peers and to its leader. That reaches every
 * host, because the start-up barrier has connected the leaders. The PE then polls for a moment,
 * because it notifies the launcher next, which may kill the peers at once.
 */
static void forward(uint32_t abort_word, uint64_t deadline)
{
    const int me = hy_network.boot.pe, leader = hy_runs.firsts[hy_run_of(&hy_runs, me)];

    if (leader != me)
        (void)hy_peer_try_connect(HY_NETWORK, hy_peer_of(HY_NETWORK, leader));
    for (hy_peer_t *peer = SLIST_FIRST(&hy_network.peers); peer; peer = SLIST_NEXT(peer, in_all))
        if (peer->endpoint)
            hy_send_control(HY_NETWORK, peer, HY_AM_CONTROL_ABORT, (int)abort_word);
    for (hy_progress_poll(); hy_nanoseconds() < deadline; hy_sleep(SLEEP_NS))
        hy_progress_poll();
}

/* UCX 1.13 aborts a process whose peer exits in the middle of their handshake. */
static void finish_handshakes(uint64_t deadline)
{
    for (hy_peer_t *peer = SLIST_FIRST(&hy_network.peers); peer; peer = SLIST_NEXT(peer, in_all)) {
        if (!peer->endpoint || peer->lost_at)
            continue;

        void *flush = hy_ucx.ucp_ep_flush_nbx(peer->endpoint, &(ucp_request_param_t){0});
        if (!UCS_PTR_IS_PTR(flush))
            continue;
        for (; hy_ucx.ucp_request_check_status(flush) == UCS_INPROGRESS && !peer->lost_at &&
               hy_nanoseconds() < deadline;
             hy_sleep(SLEEP_NS))
            hy_progress_poll();
        hy_ucx.ucp_request_free(flush);
    }
}

static void notify_other_hosts(uint32_t abort_word)
{
    const uint64_t deadline = milliseconds_from_now(ABORT_TIMEOUT_MS);

    if (getpid() != owner ||
        !lock_before(abort_word & HY_JOB_EXITS ? milliseconds_from_now(LOCK_TIMEOUT_MS) : deadline))
        return;
    if (has_other_hosts()) {
        forward(abort_word, deadline);
    } else {
        hy_network.is_ending = true;
        finish_handshakes(deadline);
    }
    hy_network_unlock(HY_NETWORK);
}

/*
 * The leaders of the node runs form a binary tree. Each reports to its parent once its own host and
 * its children have flushed their output, so only the root, PE 0, learns that all have.
 */
static bool have_all_hosts_flushed(bool this_one_has, int reports)
{
    static bool has_reported;
    const int me = hy_network.boot.pe, run = hy_run_of(&hy_runs, me);
    const int children = (2 * run + 1 < hy_runs.count) + (2 * run + 2 < hy_runs.count);
    const bool is_complete = this_one_has && reports == children && hy_runs.firsts[run] == me;

    if (!has_other_hosts())
        return this_one_has;
    if (!lock_before(milliseconds_from_now(LOCK_TIMEOUT_MS))) {
        hy_warn("shmem_global_exit", "cannot ask whether other hosts have flushed their output, so "
                                     "some may be lost; do not call it in a signal handler");
        return true;
    }
    if (is_complete && run > 0 && !has_reported) {
        hy_send_control(HY_NETWORK, hy_peer_of(HY_NETWORK, hy_runs.firsts[(run - 1) / 2]),
                        HY_AM_CONTROL_ABORT, HY_JOB_EXITS | HY_HOST_HAS_FLUSHED);
        has_reported = true;
    }
    hy_progress_poll();
    hy_network_unlock(HY_NETWORK);
    return is_complete && run == 0;
}

static void stop_progress_thread(void)
{
    if (getpid() != owner || !lock_before(milliseconds_from_now(LOCK_TIMEOUT_MS)))
        return;
    hy_network_unlock(HY_NETWORK);
    hy_progress_stop(HY_NETWORK);
}

static void publish_business_card(const char *call, const hy_boot_t *boot)
{
    ucp_address_t *address;
    size_t bytes;

    hy_ucx_check(call, "get UCX's address",
                 hy_ucx.ucp_worker_get_address(hy_ucx_worker, &address, &bytes));

    hy_net_business_card_t *business_card = hy_allocate(call, 1, sizeof *business_card + bytes);
    memcpy(business_card->address, address, bytes);
    hy_ucx.ucp_worker_release_address(hy_ucx_worker, address);
    hy_check_system(call, "draw a random number",
                    getrandom(&business_card->token, sizeof business_card->token, 0));
    snprintf(business_card->host, sizeof business_card->host, "%.*s",
             (int)sizeof business_card->host - 1, hy_host_name().text);
    boot->publish(call, business_card, sizeof *business_card + bytes);
    free(business_card);

    business_card = boot->lookup(call, 0, sizeof *business_card);
    hy_network.token = business_card->token;
    free(business_card);
}

/*
 * UCX stops listening, or aborts, if one accept fails for lack of file descriptors. Two PEs that
 * connect to each other at the same time have two sockets for a moment. A PE has few partners in
 * the start-up barrier, however large the job is.
 */
static void check_fds_for_connections(const char *call, int npes)
{
    enum { FOR_EACH_PARTNER = 2, MOST_PARTNERS = 14, SPARE = 4 };
    const int partners = (int)hy_min((size_t)npes - 1, MOST_PARTNERS);

    hy_check_descriptors(call, "the network", partners * FOR_EACH_PARTNER + SPARE);
}

/* Halyard leaves the NICs out under such a limit, but the user may have asked for them. */
static void check_pin_limit(const char *call)
{
    if (hy_ucx_setup.pin_limit >= HY_LEAST_PIN_LIMIT)
        return;

    char *transports = hy_ucx_transports(call, NULL);
    if (!strstr(transports, "tcp/") || strstr(transports, "_verbs/") ||
        strstr(transports, "_mlx5/"))
        hy_fatal(call, "UCX cannot use the RDMA device, because " HY_PIN_LIMIT_ADVICE,
                 hy_rdma_pin_limit() / HY_KIB);
    free(transports);
}

void hy_net_start(const char *call, const hy_boot_t *boot)
{
    hy_ucx_open(call, (hy_ucx_use_t){boot->npes, hy_host.rank, hy_host.size, hy_job.processors});
    check_pin_limit(call);
    check_fds_for_connections(call, boot->npes);
    hy_network_init(call, boot);
    hy_host_heap_keep_pages(hy_registration_start(call));
    hy_receive_start(call);
    publish_business_card(call, boot);
    owner = getpid();
    hy_terminate_hooks.notify_other_hosts = notify_other_hosts;
    hy_terminate_hooks.have_all_hosts_flushed = have_all_hosts_flushed;
    hy_terminate_hooks.stop_progress_thread = stop_progress_thread;
    hy_progress_start(call);
}

/* A peer's disconnect message shows that it needs nothing more from this PE. */
static bool exchange_disconnects(const char *call)
{
    bool have_all_disconnected = true;

    for (hy_peer_t *peer = SLIST_FIRST(&hy_network.peers); peer; peer = SLIST_NEXT(peer, in_all)) {
        if (!peer->was_sent_disconnect)
            hy_send_control(call, peer, HY_AM_CONTROL_DISCONNECT, 0);
        peer->was_sent_disconnect = true;
        have_all_disconnected &= peer->lost_at || (peer->has_disconnected && peer->footprint == 0);
    }
    return have_all_disconnected;
}

static void drop_messages(hy_peer_t *peer)
{
    hy_tagged_data_drop(peer);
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
    hy_tagged_data_stop();
    hy_outstanding_free_pools();
}

void hy_net_abandon(const char *call)
{
    hy_progress_stop(call);
    hy_wait_set_hook(NULL);
    hy_terminate_hooks.notify_other_hosts = NULL;
    hy_terminate_hooks.have_all_hosts_flushed = NULL;
    hy_terminate_hooks.stop_progress_thread = NULL;
}

void hy_net_stop(const char *call)
{
    const uint64_t deadline = milliseconds_from_now(DISCONNECT_TIMEOUT_MS);

    hy_progress_stop(call);
    hy_network_lock(call);
    for (hy_wait_t wait = {0}; !exchange_disconnects(call) && hy_nanoseconds() < deadline;)
        hy_network_wait_step(call, &wait);
    hy_rkeys_destroy(0, HY_REGION_COUNT);
    for (int region = 0; region < HY_REGION_COUNT; region++)
        hy_registration_free(call, region);
    hy_ucx_close();
    hy_network_unlock(call);
    hy_net_abandon(call);
    hy_lifecycle_free_state();
    hy_host_heap_keep_pages(false);
}

void hy_net_forget_region(const char *call, int region)
{
    hy_network_lock(call);
    for (hy_peer_t *peer = SLIST_FIRST(&hy_network.peers); peer; peer = SLIST_NEXT(peer, in_all))
        for (hy_wait_t wait = {0}; peer->is_rkey_requested;)
            hy_network_wait_step(call, &wait);
    hy_rkeys_destroy(region, region + 1);
    hy_registration_free(call, region);
    hy_network_unlock(call);
}
