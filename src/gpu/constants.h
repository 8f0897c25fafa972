/*
 * Keeps the __constant__ copies of hy_gpu.state up to date, in the library's kernels and in the
 * program's files of device code.
 */
#ifndef HY_GPU_CONSTANTS_H
#define HY_GPU_CONSTANTS_H

#include "cuda/driver.h"

#include <halyard/device/layout.h>

/* Fills all copies, and from then on that of each file that registers. */
void hy_constants_fill(const char *call);
void hy_constants_clear(const char *call, bool were_filled);

/* Fills one module's copy, and blocks until that is done. The module's context is current. */
bool hy_constant_fill(CUmodule module, const char *name, const halyard_state_t *state,
                      CUstream stream, hy_reason_t *why);

#endif
