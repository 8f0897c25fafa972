/*
 * The proxy turns the descriptors that kernels post to the device queue into the CPU's non-blocking
 * calls, on an OpenSHMEM context of its own.
 */
#ifndef HY_GPU_PROXY_H
#define HY_GPU_PROXY_H

#include <stdbool.h>

void hy_proxy_start(const char *call);
void hy_proxy_stop(const char *call);

/* Issues, completes and releases descriptors, and returns whether it made any progress. */
bool hy_proxy_progress(void);

/* Whether some descriptor has been issued and is not yet complete. */
bool hy_proxy_has_outstanding(void);

#endif
