/* A PE's connection to the server of a unique ID. */
#ifndef HY_BOOT_ID_CLIENT_H
#define HY_BOOT_ID_CLIENT_H

#include "boot/id_wire.h"

typedef struct {
    const char *call;
    hy_id_t id;
    int pe, npes;
    int connection; /* The caller closes it with hy_id_close. */
} hy_id_client_t;

/* Connects, and waits until all PEs have. */
bool hy_id_client_join(hy_id_client_t *client, hy_reason_t *why);

/* The allgather of shmemx_init_attr_t, whose context is the client. A failure ends the job. */
int hy_id_client_allgather(const void *mine, void *all, size_t bytes, void *context);

#endif
