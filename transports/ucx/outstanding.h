/*
 * Outstanding operations, and the completion entries by which contexts track them. One message can
 * carry requests of several contexts, so each context gives an operation a sequence number of its
 * own. Operations and AM buffers come from pools. Callers hold the network's lock.
 */
#ifndef HY_TRANSPORTS_UCX_OUTSTANDING_H
#define HY_TRANSPORTS_UCX_OUTSTANDING_H

#include "ucx/network.h"

/* Its refcount is 1, and it keeps `bytes` of memory. Unless NULL, `waiter` counts it. */
hy_outstanding_t *hy_outstanding_new(const char *call, hy_peer_t *peer, size_t bytes,
                                     _Atomic int *waiter);

/* Drops a reference. Dropping the last completes the operation. */
void hy_outstanding_release(hy_outstanding_t *op);

/*
 * Gives the completion an entry for the operation, unless it has one, and returns the sequence
 * number. Returns 0 if the operation has no entry to spare, which cannot happen to a new one.
 */
uint64_t hy_outstanding_join(hy_outstanding_t *op, hy_completion_t *completion);

/*
 * To start an operation, pass these parameters to a ucp_*_nbx call, and its result to
 * hy_outstanding_track. UCX then owns one reference until it has finished.
 */
ucp_request_param_t hy_outstanding_parameters(hy_outstanding_t *op);
void hy_outstanding_track(hy_outstanding_t *op, ucs_status_ptr_t result);

/* UCX's completion callback. `context` is the operation. */
void hy_outstanding_on_done(void *request, ucs_status_t status, void *context);

/* Buffers of HY_AM_MOST_BYTES. */
char *hy_message_buffer_get(const char *call);
void hy_message_buffer_put(char *buffer);

void hy_outstanding_free_pools(void);

#endif
