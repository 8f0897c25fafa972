/*
 * The threads that run the host fallback of GPU collectives. A collective blocks until the other
 * members join it, so each channel of each team gets a worker of its own when it first needs one.
 */
#ifndef HY_GPU_FALLBACK_H
#define HY_GPU_FALLBACK_H

#include "gpu/gpu.h"

/* Runs the collective itself. hy_gpu_start sets it, because collectives are a higher layer. */
extern HY_HIDDEN hy_fallback_handler_t *hy_fallback_handler;

/* Copies `request` and returns. The worker sets the channel's `done` flag in the device queue. */
void hy_fallback_submit(const char *call, const halyard_fallback_request_t *request);

/* The proxy thread calls these. The first returns whether any collective has advanced. */
bool hy_fallback_progress(void);
bool hy_fallback_has_outstanding(void);

void hy_fallback_stop(const char *call);

#endif
