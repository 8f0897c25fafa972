/*
 * The proxy turns the descriptors that kernels post to the device queue into staged requests, on an
 * endpoint for each slot of contexts. It never waits.
 */
#ifndef HY_GPU_PROXY_H
#define HY_GPU_PROXY_H

#include <stdbool.h>

void hy_proxy_start(const char *call);
void hy_proxy_stop(void);

/* Takes descriptors, drives staging and frees entries. Returns whether it made any progress. */
bool hy_proxy_progress(void);

#endif
