/* Starts and stops UCX. */
#ifndef HY_TRANSPORTS_UCX_CONTEXT_H
#define HY_TRANSPORTS_UCX_CONTEXT_H

#include "ucx/config.h"

/* Creates the UCP context and worker. */
void hy_ucx_open(const char *call, hy_ucx_use_t use);
void hy_ucx_close(void);

/* Creates only the UCP context, as a job on several hosts would have it. It opens no port. */
bool hy_ucx_open_context(const char *call, hy_reason_t *why);

#endif
