/* The server of a unique ID: a thread of the process that makes it, which ends with the start. */
#ifndef HY_BOOT_ID_SERVER_H
#define HY_BOOT_ID_SERVER_H

#include "boot/id_wire.h"

/* Makes an ID, and starts its server. That listens on `interface`, or with NULL on all. */
bool hy_id_server_start(const char *call, shmemx_unique_id_t *bytes, const char *interface,
                        uint64_t timeout, hy_reason_t *why);

#endif
