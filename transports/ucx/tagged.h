/* Tagged messages, of host memory. Callers hold the network's lock. */
#ifndef HY_TRANSPORTS_UCX_TAGGED_H
#define HY_TRANSPORTS_UCX_TAGGED_H

#include "ucx/network.h"

/* Starts to send or receive `data`. UCX then owns one reference of `op`. */
void hy_tagged_start(hy_outstanding_t *op, bool sends, void *data, size_t bytes, ucp_tag_t tag);

#endif
