/*
 * The transport for memory on this node that the caller cannot map. Each PE has an RPC slot in
 * shared memory, and a thread of that PE serves the requests that others post there.
 */
#ifndef HY_TRANSPORTS_SHM_RPC_H
#define HY_TRANSPORTS_SHM_RPC_H

#include "transport.h"

extern HY_HIDDEN const hy_transport_t hy_rpc_transport;

/* The size of an RPC slot. */
size_t hy_rpc_bytes(void);

/* Every PE of the node must have a zeroed RPC slot at `location`. */
void hy_rpc_open(hy_sym_offset_t location);

/* Starts the server thread, unless it runs already. */
void hy_rpc_start(const char *call);
void hy_rpc_stop(const char *call);

#endif
