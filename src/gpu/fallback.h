/*
 * The host fallback of GPU collectives. Each is a task (rma/task.h) on its channel's duplicate of
 * the team, so it delays neither other descriptors nor other collectives. Only the proxy thread
 * calls these, until it has ended.
 */
#ifndef HY_GPU_FALLBACK_H
#define HY_GPU_FALLBACK_H

#include "gpu/gpu.h"

/* Runs the collective itself. hy_gpu_start sets it, because collectives are a higher layer. */
extern HY_HIDDEN hy_fallback_handler_t *hy_fallback_handler;

/*
 * Copies `request` and returns. The channel's `done` flag in the device queue is set later. A
 * request that only copies is complete on return, and sets no flag.
 */
void hy_fallback_submit(const char *call, const halyard_fallback_request_t *request);

/* Polls each outstanding collective once, and returns whether any has advanced. */
bool hy_fallback_progress(void);
bool hy_fallback_has_outstanding(void);

/* No collective may be outstanding. */
void hy_fallback_stop(const char *call);

#endif
