/*
 * The node's PEs in a ring of unix sockets, which carries descriptors.
 *
 * A ring costs each PE two descriptors and one message in flight, however large the job is.
 */
#ifndef HY_BOOT_NODE_H
#define HY_BOOT_NODE_H

#include "boot/boot.h"

/* `fd` is -1 if `pe` shared none. It is closed after the call. */
typedef void hy_node_receiver_t(const char *call, int pe, int fd, void *context);

/*
 * Collective. A launcher's ring outlasts a finalize, so that a later init needs no PMIx fence: one
 * fails if it meets another PE's disconnection.
 */
void hy_node_connect(const char *call, const hy_boot_t *boot);

/* Collective: fills `all` with every PE's `mine`, in PE order. */
void hy_node_allgather(const char *call, const void *mine, void *all, size_t bytes);

/* Collective: calls `receive` with the descriptor of each PE, this one included. */
void hy_node_share(const char *call, int fd, hy_node_receiver_t *receive, void *context);

#endif
