/*
 * The transport for memory on this node that the caller cannot map. Each PE has a queue in
 * shared memory, and a thread of that PE serves the requests that others post there.
 */
#ifndef HY_TRANSPORTS_SHM_RPC_H
#define HY_TRANSPORTS_SHM_RPC_H

#include "transport.h"

extern HY_HIDDEN const hy_transport_t hy_rpc_transport;

/*
 * Whether the node's other PEs map a local operand. Only then can a non-blocking request outlast
 * its call: other operands are copied through shared memory, and the caller waits for that.
 */
bool hy_rpc_is_shared(const void *local);

/* The size of what each PE needs in shared memory. */
size_t hy_rpc_bytes(void);

/* Every PE of the node must have that much zeroed memory at `location`. */
void hy_rpc_open(hy_sym_offset_t location);

/* Starts the server thread, unless it runs already. */
void hy_rpc_start(const char *call);

/* Waits for all the requests that this PE has posted. */
void hy_rpc_drain(const char *call);
void hy_rpc_stop(const char *call);

#endif
