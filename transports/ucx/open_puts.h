/*
 * Remote completion of RMA puts. UCX reports that only for a flush, so one operation stands for all
 * puts to a peer since the last flush. Callers hold the network's lock.
 */
#ifndef HY_TRANSPORTS_UCX_OPEN_PUTS_H
#define HY_TRANSPORTS_UCX_OPEN_PUTS_H

#include "ucx/network.h"

/*
 * With several NICs, the read that completes puts could take another than they did. UCX's strong
 * fence reads on all, but it blocks, and it breaks the connection of a NIC that has no key for
 * that.
 */
HY_INLINE bool hy_peer_allows_rma(const hy_peer_t *peer, hy_operation_t operation)
{
    return operation != HY_PUT || peer->nics != HY_NICS_SEVERAL;
}

/* Adds a put that UCX has been given, to `address` in the range of `remote`. */
void hy_open_puts_add(const char *call, hy_peer_t *peer, hy_completion_t *completion,
                      const hy_rkey_t *remote, uint64_t address);

/* Starts to complete the puts so far, if there are any. */
void hy_open_puts_flush(const char *call, hy_peer_t *peer);

/* The same, and then sends the signal of `put`. The puts complete only when that does. */
void hy_open_puts_signal(const char *call, hy_peer_t *peer, const hy_request_t *put);

#endif
