/* Submits the requests of CPUs on an endpoint, and orders and completes them. */
#ifndef HY_RMA_REQUEST_H
#define HY_RMA_REQUEST_H

#include "rma/transports.h"

/*
 * Finds out where the local operand is, and waits while the transport has no room. It may
 * change the request.
 */
void hy_submit(const char *call, hy_endpoint_t *endpoint, hy_request_t *request);

/* A blocking put or get of blocks, of which `first` is the first. */
void hy_submit_strided(const char *call, hy_endpoint_t *endpoint, const hy_request_t *first,
                       const halyard_strides_t *strides);

void hy_endpoint_fence(const char *call, hy_endpoint_t *endpoint);

/* Starts whatever the requests so far need to complete, for a caller that polls. */
void hy_endpoint_flush(const char *call, hy_endpoint_t *endpoint);

/*
 * The first returns a mark for the request to another node that has just been submitted. The second
 * returns whether that request is complete.
 */
HY_INLINE uint64_t hy_endpoint_mark(hy_endpoint_t *endpoint, const hy_request_t *request)
{
    return 2 * hy_completion_issued(request->completion) +
           (request->completion == &endpoint->staged);
}

HY_INLINE bool hy_endpoint_has_completed(hy_endpoint_t *endpoint, uint64_t mark)
{
    return hy_completion_has_reached(
        mark % 2 ? &endpoint->staged : &endpoint->completions[HY_VIA_NETWORK], mark / 2);
}

/*
 * These wait for the requests so far: those to `pe`, which may be HY_ANY_PE, and those within the
 * node. A NULL endpoint stands for all shared ones.
 */
void hy_endpoint_wait(const char *call, hy_endpoint_t *endpoint, int pe);
void hy_endpoint_wait_in_node(const char *call, hy_endpoint_t *endpoint);

/* Completes what all contexts but the private ones have outstanding within the node. */
HY_INLINE void hy_local_flush(const char *call)
{
    if (HY_UNLIKELY(hy_what_lingers() & HY_COPIES_LINGER))
        hy_endpoint_wait_in_node(call, NULL);
}

#endif
