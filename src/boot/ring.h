/*
 * The host's PEs in a ring of unix sockets, which carries descriptors.
 *
 * A ring costs each PE two descriptors and about one message in flight, however large the job is.
 */
#ifndef HY_BOOT_RING_H
#define HY_BOOT_RING_H

#include "boot/boot.h"

#include <sys/types.h>

typedef struct {
    const int *pes; /* The job's numbers, by rank. */
    int size, rank;
    int to_next, from_previous;
} hy_ring_t;

/* Where a PE listens. */
typedef struct {
    char name[11];
    uint8_t length;
    pid_t pid;
} hy_ring_address_t;

/* `pe` is a number in the job, and `fd` is -1 if it shared none. `fd` is closed after the call. */
typedef void hy_ring_receiver_t(const char *call, int pe, int fd, void *context);

/*
 * Connects the host's PEs, collectively. A launcher's ring outlasts a finalize, so that a later
 * init on one node needs no PMIx fence. Such a fence fails if it coincides with another PE's
 * disconnection.
 */
void hy_ring_connect(const char *call, const hy_boot_t *boot);

/* Returns whether the previous PE of the host has ended or left the ring, and sets `pe` to it. */
bool hy_ring_has_lost_previous(int *pe);

/* Collective: fills `all` with the `mine` of each of the host's PEs, by rank. */
void hy_ring_allgather(const char *call, const void *mine, void *all, size_t bytes);

/* Collective: calls `receive` with the descriptor of each of the host's PEs, this one included. */
void hy_ring_share(const char *call, int fd, hy_ring_receiver_t *receive, void *context);

/* The same for `count` open descriptors of each PE, in one round. Each has its own context. */
enum { HY_MOST_SHARED_AT_ONCE = 3 };
void hy_ring_share_several(const char *call, const int *fds, int count, hy_ring_receiver_t *receive,
                           void *const *contexts);

/*
 * For a ring of only some of the host's PEs: each listens, learns its neighbours' addresses in some
 * other way, and joins, which closes the listener. The caller fills in `pes`, `size` and `rank`.
 */
int hy_ring_listen(const char *call, hy_ring_address_t *address);
void hy_ring_join(const char *call, hy_ring_t *ring, int listener, const hy_ring_address_t *next,
                  const hy_ring_address_t *previous);
void hy_ring_share_in(const char *call, const hy_ring_t *ring, int fd, hy_ring_receiver_t *receive,
                      void *context);
void hy_ring_leave(const char *call, hy_ring_t *ring);

#endif
