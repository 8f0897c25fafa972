/* Joining the network, and leaving it in good order or in haste. */
#include "ucx/network.h"

#include "memory/host_heap.h"
#include "util/ending.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

enum { FAREWELL_PATIENCE_MS = 5000, HASTY_PATIENCE_MS = 100, NAP_NS = 100000 };

static pid_t owner; /* A forked child has the sockets, but must leave them alone. */

static uint64_t milliseconds_from_now(int count)
{
    return hy_nanoseconds() + (uint64_t)count * HY_MILLISECOND;
}

/*
 * Each PE passes the news on to its peers and its leader. The start-up's meeting has linked all
 * leaders. It then gives them a moment, because the launcher hears next and may end them at once.
 */
static void tell_other_hosts(int status)
{
    const uint64_t deadline = milliseconds_from_now(HASTY_PATIENCE_MS);
    const int me = hy_network.boot.pe, leader = hy_runs.firsts[hy_run_of(&hy_runs, me)];

    if (getpid() != owner || hy_host.size == hy_network.boot.npes)
        return;
    /* This very thread may hold the lock. The launcher ends the job in any case. */
    while (!hy_net_try_lock(HY_NETWORK)) {
        if (hy_nanoseconds() > deadline)
            return;
        hy_sleep(NAP_NS);
    }
    if (leader != me)
        (void)hy_peer_try_connect(HY_NETWORK, hy_peer_of(HY_NETWORK, leader));
    for (hy_peer_t *peer = SLIST_FIRST(&hy_network.peers); peer; peer = SLIST_NEXT(peer, in_all))
        if (peer->endpoint)
            hy_outbox_send_notice(HY_NETWORK, peer, HY_NOTICE_JOB_ENDS, status);
    for (; hy_nanoseconds() < deadline; hy_sleep(NAP_NS))
        hy_net_poll();
    hy_net_unlock(HY_NETWORK);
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
    hy_ending_hooks.tell_other_hosts = tell_other_hosts;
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
    hy_ending_hooks.tell_other_hosts = NULL;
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
