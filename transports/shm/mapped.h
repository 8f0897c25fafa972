/* The transport for memory that is mapped into this process: loads, stores and CPU atomics. */
#ifndef HY_TRANSPORTS_SHM_MAPPED_H
#define HY_TRANSPORTS_SHM_MAPPED_H

#include "transport.h"

extern HY_HIDDEN const hy_transport_t hy_mapped_transport;

/* Executes a request for this PE's own host memory, whether or not other PEs map it. */
void hy_shm_serve(const hy_request_t *request);

#endif
