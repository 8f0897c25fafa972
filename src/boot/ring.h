/*
 * The host's PEs in a ring of unix sockets, which carries descriptors.
 *
 * A ring costs each PE two descriptors and one message in flight, however large the job is.
 */
#ifndef HY_BOOT_RING_H
#define HY_BOOT_RING_H

#include "boot/boot.h"

/* `pe` is the job's number. `fd` is -1 if it shared none. It is closed after the call. */
typedef void hy_ring_receiver_t(const char *call, int pe, int fd, void *context);

/*
 * Collective. A launcher's ring outlasts a finalize, so that a later init on one node can do
 * without a PMIx fence, which fails if it meets another PE's disconnection.
 */
void hy_ring_connect(const char *call, const hy_boot_t *boot);

/* Collective: fills `all` with the `mine` of each of the host's PEs, by rank. */
void hy_ring_allgather(const char *call, const void *mine, void *all, size_t bytes);

/* Collective: calls `receive` with the descriptor of each of the host's PEs, this one included. */
void hy_ring_share(const char *call, int fd, hy_ring_receiver_t *receive, void *context);

#endif
