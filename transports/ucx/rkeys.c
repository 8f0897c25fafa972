#include "ucx/rkeys.h"

#include "ucx/send.h"

#include <stdlib.h>
#include <string.h>

enum { SMALL_MISSES_FOR_A_REQUEST = 64 };

static void destroy(hy_rkey_t *remote)
{
    if (remote->rkey)
        hy_ucx.ucp_rkey_destroy(remote->rkey);
    free(remote);
}

void hy_rkey_unpack(hy_peer_t *peer, const hy_am_entry_t *entry, const char *payload)
{
    hy_rkey_t *remote = hy_allocate(HY_NETWORK, 1, sizeof *remote);
    hy_rkey_range_t range;

    memcpy(&range, payload, sizeof range);
    *remote = (hy_rkey_t){.range = {entry->location, range.bytes},
                          .address = range.address,
                          .needs_gpu_flush = range.needs_gpu_flush};
    if (entry->bytes > sizeof range &&
        hy_ucx.ucp_ep_rkey_unpack(peer->endpoint, payload + sizeof range, &remote->rkey) != UCS_OK)
        remote->rkey = NULL;
    if (!hy_ranges_add(HY_NETWORK, &peer->rkeys, &remote->range))
        destroy(remote);
    peer->is_rkey_requested = false;
    hy_network.outstanding_count--;
}

void hy_rkey_note_miss(const char *call, hy_peer_t *peer, hy_sym_offset_t location, bool is_small)
{
    if (peer->is_rkey_requested || (is_small && ++peer->small_misses < SMALL_MISSES_FOR_A_REQUEST))
        return;
    hy_send_add_entry(call, peer, (hy_am_entry_t){HY_AM_RKEY_REQUEST, 0, 1, location}, NULL);
    hy_send_close_message(peer);
    peer->small_misses = 0;
    peer->is_rkey_requested = true;
    hy_network.outstanding_count++;
}

void hy_rkeys_destroy(int first_region, int end_region)
{
    for (hy_peer_t *peer = SLIST_FIRST(&hy_network.peers); peer; peer = SLIST_NEXT(peer, in_all))
        for (hy_rkey_t *remote; (remote = hy_ranges_take(&peer->rkeys, first_region, end_region));)
            destroy(remote);
}
