/*
 * Staging: the one pipeline between GPU memory and the transports that need host memory. A request
 * is split into pieces, and each passes through a pinned buffer while the copies of others overlap
 * with its transfer. The proxy queues all its requests here, since nothing here waits. The proxy
 * thread drives the pipeline, and so does any thread that waits for it.
 */
#ifndef HY_RMA_STAGING_H
#define HY_RMA_STAGING_H

#include "rma/staged.h"

/* The node's PEs must be able to map `buffers`. Stopping waits for what is outstanding. */
void hy_staging_start(const char *call, const hy_staging_backend_t *backend,
                      hy_staging_buffers_t *buffers);
void hy_staging_stop(const char *call);

/* NULL while no GPU is attached. */
extern HY_HIDDEN const hy_staging_backend_t *hy_staging_backend;

/* For CPUs. It waits while the pipeline is full, and as a transport's `submit` does. */
void hy_staging_submit(const char *call, hy_endpoint_t *endpoint, const hy_request_t *request);

/*
 * For the proxy. These never wait, and return false if the pipeline is full. Unless NULL, `done` is
 * raised by one: for a request once its local operand is the caller's again and, within the node,
 * the request is complete; for a flush once the endpoint's earlier requests are complete, or with
 * `covers_all` those of all the proxy's endpoints.
 */
bool hy_staging_try_request(const char *call, hy_endpoint_t *endpoint, const hy_request_t *request,
                            _Atomic uint32_t *done);
bool hy_staging_try_fence(const char *call, hy_endpoint_t *endpoint);
bool hy_staging_try_flush(const char *call, hy_endpoint_t *endpoint, bool covers_all,
                          _Atomic uint32_t *done);

/* Never waits. Returns whether any request has moved on. */
bool hy_staging_progress(const char *call);

/* These wait for the requests so far: of one endpoint, and of the proxy's or the shared ones. */
void hy_staging_wait(const char *call, hy_endpoint_t *endpoint);
void hy_staging_wait_for_all(const char *call, bool of_proxy);

/* The proxy thread's sleep, which ends early when a CPU submits a request. */
void hy_staging_sleep(const char *call, uint64_t nanoseconds);

#endif
