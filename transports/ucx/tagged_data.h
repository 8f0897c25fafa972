/*
 * Large puts and gets for which there is no rkey. Their data travels as a tagged message, to or
 * from a buffer of the target, which copies it to or from its place. The target receives several at
 * once and finishes them in order. Until then it executes none of the sender's other entries, so
 * they are ordered and acked like any entry. Callers hold the network's lock.
 */
#ifndef HY_TRANSPORTS_UCX_TAGGED_DATA_H
#define HY_TRANSPORTS_UCX_TAGGED_DATA_H

#include "ucx/network.h"

/* The tag for the entry in message `number` from `origin` to `target`. */
ucp_tag_t hy_tagged_data_tag(int origin, int target, uint64_t number);

/* Queues a peer's entry. It does not call UCX, so a callback may use it. */
void hy_tagged_data_add(hy_peer_t *peer, const hy_am_entry_t *entry, uint64_t number);

/* Advances the peer's entries, and returns whether any has moved on. */
bool hy_tagged_data_progress(hy_peer_t *peer);

/* For the end of the job: the first drops what a peer has left, and the second the buffers. */
void hy_tagged_data_drop(hy_peer_t *peer);
void hy_tagged_data_stop(void);

#endif
