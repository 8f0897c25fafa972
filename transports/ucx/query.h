/* Questions to UCX, most of which it answers only by printing. */
#ifndef HY_TRANSPORTS_UCX_QUERY_H
#define HY_TRANSPORTS_UCX_QUERY_H

#include "ucx/library.h"

/*
 * Lists the transports of `endpoint`, or of the context if that is NULL. An endpoint's first
 * transport carries its active messages. The caller frees the string.
 */
char *hy_ucx_transports(const char *call, ucp_ep_h endpoint);

hy_nics_t hy_ucx_nics_of(const char *call, ucp_ep_h endpoint);

/* Whether an RDMA device of the context can register "host" or "cuda" memory. */
bool hy_ucx_nic_registers(const char *call, const char *memory_type);

/* Fills in the facts that need no GPU. */
hy_gpu_network_facts_t hy_ucx_gpu_facts(const char *call);

#endif
