/*
 * The table of PEs that this one has been in contact with, and the connections to them, which are
 * made on first use. Callers hold the network's lock.
 */
#ifndef HY_TRANSPORTS_UCX_PEERS_H
#define HY_TRANSPORTS_UCX_PEERS_H

#include "ucx/network.h"

/* Adds the peer to the table if it is new, without connecting. */
hy_peer_t *hy_peer_of(const char *call, int pe);

/* Connects, unless that has been done. Returns false if the peer is lost. */
bool hy_peer_try_connect(const char *call, hy_peer_t *peer);

/* Returns a peer that has an endpoint. If none can be made, it waits for the job to end. */
hy_peer_t *hy_peer_connected(const char *call, int pe);

/* Only notes that a request or the connection has failed, so UCX's callbacks may call it. */
void hy_peer_mark_lost(hy_peer_t *peer, ucs_status_t status);

/* Reports a lost peer after a grace period, or at once if this PE ran out of file descriptors. */
void hy_peer_end_job_if_lost(const char *call, const hy_peer_t *peer);

#endif
