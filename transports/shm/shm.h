/* The transports within this node. */
#ifndef HY_TRANSPORTS_SHM_SHM_H
#define HY_TRANSPORTS_SHM_SHM_H

#include "transport.h"

/* For memory that is mapped here. */
extern HY_HIDDEN const hy_transport_t hy_mapped_transport;

/* Carries out a request for this PE's own host memory, mapped by others or not. */
void hy_shm_serve(const hy_request_t *request);

/* For memory that is out of reach: a thread of its owner serves a mailbox. */
extern HY_HIDDEN const hy_transport_t hy_rpc_transport;

size_t hy_rpc_bytes(void);

/* Every PE of the node has a zeroed mailbox at `location`. */
void hy_rpc_open(hy_sym_offset_t location);

/* Starts the thread, unless it runs. */
void hy_rpc_start(const char *call);
void hy_rpc_stop(const char *call);

#endif
