/* Joining the network, and leaving it in good order or in haste. */
#include "ucx/network.h"

#include "diag/abort.h"
#include "memory/host_heap.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

enum { FAREWELL_PATIENCE_MS = 5000, LOCK_PATIENCE_MS = 1000, HASTY_PATIENCE_MS = 100 };
enum { NAP_NS = 100000 };

static pid_t owner; /* A forked child has the sockets, but must leave them alone. */

static uint64_t milliseconds_from_now(int count)
{
    return hy_nanoseconds() + (uint64_t)count * HY_MILLISECOND;
}

/* This very thread may hold the lock, if a signal has interrupted it. */
static bool lock_before(uint64_t deadline)
{
    while (!hy_net_try_lock(HY_NETWORK)) {
        if (hy_nanoseconds() > deadline)
            return false;
        hy_sleep(NAP_NS);
    }
    return true;
}

static bool has_other_hosts(void)
{
    return getpid() == owner && hy_host.size < hy_network.boot.npes;
}

/*
 * Each PE passes the news on to its peers and its leader. The start-up's meeting has linked all
 * leaders. It then gives them a moment, because the launcher hears next and may end them at once.
 */
static void tell_other_hosts(uint32_t news)
{
    const uint64_t deadline = milliseconds_from_now(HASTY_PATIENCE_MS);
    const int me = hy_network.boot.pe, leader = hy_runs.firsts[hy_run_of(&hy_runs, me)];

    if (!has_other_hosts() ||
        !lock_before(news & HY_JOB_EXITS ? milliseconds_from_now(LOCK_PATIENCE_MS) : deadline))
        return;
    if (leader != me)
        (void)hy_peer_try_connect(HY_NETWORK, hy_peer_of(HY_NETWORK, leader));
    for (hy_peer_t *peer = SLIST_FIRST(&hy_network.peers); peer; peer = SLIST_NEXT(peer, in_all))
        if (peer->endpoint)
            hy_outbox_send_notice(HY_NETWORK, peer, HY_NOTICE_JOB_ENDS, (int)news);
    for (hy_net_poll(); hy_nanoseconds() < deadline; hy_sleep(NAP_NS))
        hy_net_poll();
    hy_net_unlock(HY_NETWORK);
}

/*
 * The leaders of the runs form a binary tree. Each reports to its parent once its own host and its
 * children have flushed, so only the root, PE 0, learns that all have.
 */
static bool have_all_hosts_flushed(bool this_one_has, int reports)
{
    static bool has_reported;
    const int me = hy_network.boot.pe, run = hy_run_of(&hy_runs, me);
    const int children = (2 * run + 1 < hy_runs.count) + (2 * run + 2 < hy_runs.count);
    const bool is_complete = this_one_has && reports == children && hy_runs.firsts[run] == me;

    if (!has_other_hosts())
        return this_one_has;
    if (!lock_before(milliseconds_from_now(LOCK_PATIENCE_MS))) {
        hy_warn("shmem_global_exit", "cannot ask whether other hosts have flushed their output, so "
                                     "some may be lost; do not call it in a signal handler");
        return true;
    }
    if (is_complete && run > 0 && !has_reported) {
        hy_outbox_send_notice(HY_NETWORK, hy_peer_of(HY_NETWORK, hy_runs.firsts[(run - 1) / 2]),
                              HY_NOTICE_JOB_ENDS, HY_JOB_EXITS | HY_HOST_HAS_FLUSHED);
        has_reported = true;
    }
    hy_net_poll();
    hy_net_unlock(HY_NETWORK);
    return is_complete && run == 0;
}

static void stop_progress_thread(void)
{
    if (getpid() != owner || !lock_before(milliseconds_from_now(LOCK_PATIENCE_MS)))
        return;
    hy_net_unlock(HY_NETWORK);
    hy_progress_stop(HY_NETWORK);
}

static void publish_card(const char *call, const hy_boot_t *boot)
{
    ucp_address_t *address;
    size_t bytes;

    hy_ucx_check(call, "get UCX's address",
                 hy_ucx.ucp_worker_get_address(hy_ucx_worker, &address, &bytes));

    hy_net_card_t *card = hy_allocate(call, 1, sizeof *card + bytes);
    memcpy(card->address, address, bytes);
    hy_ucx.ucp_worker_release_address(hy_ucx_worker, address);
    hy_check_system(call, "draw a random number", getrandom(&card->token, sizeof card->token, 0));
    snprintf(card->host, sizeof card->host, "%.*s", (int)sizeof card->host - 1,
             hy_host_name().text);
    boot->publish(call, card, sizeof *card + bytes);
    free(card);

    card = boot->lookup(call, 0, sizeof *card);
    hy_network.token = card->token;
    free(card);
}

/*
 * UCX stops listening, or aborts, if it once cannot accept. Two PEs that call each other at once
 * have two sockets for a moment. The start-up's meeting has few partners, however large the job.
 */
static void check_room_for_connections(const char *call, int npes)
{
    enum { FOR_EACH_PARTNER = 2, MOST_PARTNERS = 14, SPARE = 4 };
    const int partners = (int)hy_min((size_t)npes - 1, MOST_PARTNERS);

    hy_check_descriptors(call, "the network", partners * FOR_EACH_PARTNER + SPARE);
}

void hy_net_start(const char *call, const hy_boot_t *boot)
{
    hy_ucx_open(call, boot->npes, hy_host.size == boot->npes);
    check_room_for_connections(call, boot->npes);
    hy_peers_start(call, boot);
    hy_host_heap_keep_pages(hy_keys_would_pin_pages(call));
    hy_inbox_listen(call);
    publish_card(call, boot);
    owner = getpid();
    hy_terminate_hooks.tell_other_hosts = tell_other_hosts;
    hy_terminate_hooks.have_all_hosts_flushed = have_all_hosts_flushed;
    hy_terminate_hooks.stop_progress_thread = stop_progress_thread;
    hy_progress_start(call);
}

/* A peer's farewell shows that it needs nothing more from this PE. */
static bool exchange_farewells(const char *call)
{
    bool have_all_left = true;

    for (hy_peer_t *peer = SLIST_FIRST(&hy_network.peers); peer; peer = SLIST_NEXT(peer, in_all)) {
        if (!peer->was_bidden_farewell)
            hy_outbox_send_notice(call, peer, HY_NOTICE_FAREWELL, 0);
        peer->was_bidden_farewell = true;
        have_all_left &= peer->lost_at || (peer->has_left && peer->load == 0);
    }
    return have_all_left;
}

void hy_net_abandon(const char *call)
{
    hy_progress_stop(call);
    hy_wait_set_hook(NULL);
    hy_terminate_hooks.tell_other_hosts = NULL;
    hy_terminate_hooks.have_all_hosts_flushed = NULL;
    hy_terminate_hooks.stop_progress_thread = NULL;
}

void hy_net_stop(const char *call)
{
    const uint64_t deadline = milliseconds_from_now(FAREWELL_PATIENCE_MS);

    hy_progress_stop(call);
    hy_net_lock(call);
    for (hy_wait_t wait = {0}; !exchange_farewells(call) && hy_nanoseconds() < deadline;)
        hy_net_pause(call, &wait);
    hy_keys_stop(call);
    hy_ucx_close();
    hy_net_unlock(call);
    hy_net_abandon(call);
    hy_peers_stop();
    hy_host_heap_keep_pages(false);
}
