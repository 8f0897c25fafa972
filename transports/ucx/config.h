/* Chooses UCX's transports and devices, where neither the environment nor ucx.conf has. */
#ifndef HY_TRANSPORTS_UCX_CONFIG_H
#define HY_TRANSPORTS_UCX_CONFIG_H

#include "ucx/library.h"

/* The job for which UCX is started. It is all zeros for a tool. */
typedef struct {
    int npes;
    int host_rank, host_size;
    const cpu_set_t *processors; /* Of each PE of the host. */
} hy_ucx_use_t;

/* Also fills in hy_ucx_setup. */
bool hy_ucx_configure(const char *call, ucp_config_t *config, hy_ucx_use_t use, hy_reason_t *why);

#endif
