#include "ucx/rkeys.h"

#include "ucx/send.h"

#include <stdlib.h>
#include <string.h>

void hy_rkey_unpack(hy_peer_t *peer, const hy_am_entry_t *entry, const char *payload)
{
    hy_rkey_t *remote = hy_allocate(HY_NETWORK, 1, sizeof *remote);

    remote->location = entry->location;
    memcpy(&remote->range, payload, sizeof remote->range);
    if (entry->bytes > sizeof remote->range &&
        hy_ucx.ucp_ep_rkey_unpack(peer->endpoint, payload + sizeof remote->range, &remote->rkey) !=
            UCS_OK)
        remote->rkey = NULL;
    SLIST_INSERT_HEAD(&peer->rkeys, remote, in_peer);
    peer->is_rkey_requested = false;
    hy_network.outstanding_count--;
}

const hy_rkey_t *hy_rkey_find(const char *call, hy_peer_t *peer, hy_sym_offset_t location)
{
    for (hy_rkey_t *remote = SLIST_FIRST(&peer->rkeys); remote;
         remote = SLIST_NEXT(remote, in_peer))
        if (remote->location.region == location.region &&
            (size_t)location.offset - (size_t)remote->location.offset < remote->range.bytes)
            return remote;
    if (!peer->is_rkey_requested) {
        hy_send_add_entry(call, peer, (hy_am_entry_t){HY_AM_RKEY_REQUEST, 0, 1, location}, NULL);
        hy_send_close_message(peer);
        peer->is_rkey_requested = true;
        hy_network.outstanding_count++;
    }
    return NULL;
}

void hy_rkeys_destroy(int first_region, int end_region)
{
    for (hy_peer_t *peer = SLIST_FIRST(&hy_network.peers); peer; peer = SLIST_NEXT(peer, in_all)) {
        for (hy_rkey_t **link = &SLIST_FIRST(&peer->rkeys), *remote; (remote = *link);) {
            const int region = (int)remote->location.region;

            if (region < first_region || region >= end_region) {
                link = &SLIST_NEXT(remote, in_peer);
                continue;
            }
            *link = SLIST_NEXT(remote, in_peer);
            if (remote->rkey)
                hy_ucx.ucp_rkey_destroy(remote->rkey);
            free(remote);
        }
    }
}
