/* The transports within this node. */
#ifndef HY_TRANSPORTS_SHM_SHM_H
#define HY_TRANSPORTS_SHM_SHM_H

#include "transport.h"

/* For memory that is mapped here. */
extern HY_HIDDEN const hy_transport_t hy_mapped_transport;

/* Carries out a request for this PE's own host memory, mapped by others or not. */
void hy_shm_serve(const hy_request_t *request);

/* For memory that is out of reach: a thread of its owner serves a mailbox. */
extern HY_HIDDEN const hy_transport_t hy_mailbox_transport;

size_t hy_mailbox_bytes(void);

/* Every PE of the node has a zeroed mailbox at `place`. */
void hy_mailbox_open(hy_place_t place);

/* Starts the thread, unless it runs. */
void hy_mailbox_start(const char *call);
void hy_mailbox_stop(const char *call);

#endif
