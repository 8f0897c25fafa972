/* Polling of the UCX worker, by waiting threads and by the progress thread. */
#ifndef HY_TRANSPORTS_UCX_PROGRESS_H
#define HY_TRANSPORTS_UCX_PROGRESS_H

#include "ucx/network.h"

/* A thread that is about to wait brackets its sends with these, and counts as polling meanwhile. */
void hy_progress_enter(void);
void hy_progress_leave(void);

/* Polls UCX once, and sends what follows from that. The caller holds the network's lock. */
void hy_progress_poll(void);

/*
 * These wait until `count` is 0, or until the completion has reached `sequence`. They are called
 * with the network's lock held, and return without it. `wait_group` is NULL unless the wait is for
 * the members of a collective.
 */
void hy_progress_await_count(const char *call, _Atomic int *count,
                             const hy_wait_group_t *wait_group);
void hy_progress_await_sequence(const char *call, hy_completion_t *completion, uint64_t sequence);

/* Starts the progress thread, and makes the library's wait loop poll UCX. */
void hy_progress_start(const char *call);

/* Joins the progress thread, if it runs. The caller must not hold the lock. */
void hy_progress_stop(const char *call);

#endif
