/* Detects peers that have died or become unreachable. */
#ifndef HY_TRANSPORTS_UCX_KEEPALIVE_H
#define HY_TRANSPORTS_UCX_KEEPALIVE_H

#include <stdbool.h>
#include <stdint.h>

/*
 * Sends keepalives to silent peers, and ends the job if one is lost or has timed out. Returns the
 * nanoseconds until the next tick. The progress thread calls it, with the network's lock held.
 */
uint64_t hy_keepalive_tick(bool is_first);

#endif
