/*
 * The rkeys of peers' memory, each requested on first use. Until an rkey arrives, or if the peer
 * has none to give, data travels in AM entries or tagged messages. Callers hold the network's lock.
 */
#ifndef HY_TRANSPORTS_UCX_RKEYS_H
#define HY_TRANSPORTS_UCX_RKEYS_H

#include "ucx/network.h"

/* Returns NULL if the peer has yet to respond for that window. */
HY_INLINE const hy_rkey_t *hy_rkey_find(const hy_peer_t *peer, hy_sym_offset_t location)
{
    return hy_ranges_find(&peer->rkeys, location);
}

/*
 * For a transfer that has found no rkey. The target then pins a whole window, so a few small
 * transfers, as to a sparse array, request none.
 */
void hy_rkey_note_miss(const char *call, hy_peer_t *peer, hy_sym_offset_t location, bool is_small);

/* Takes the peer's response, an HY_AM_RKEY entry. */
void hy_rkey_unpack(hy_peer_t *peer, const hy_am_entry_t *entry, const char *payload);

/* Destroys all peers' rkeys for a range of regions. */
void hy_rkeys_destroy(int first_region, int end_region);

#endif
