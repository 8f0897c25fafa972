/* A star forest's exchanges by kernels. no_gpu.c defines these in a build without CUDA. */
#ifndef HY_SF_ON_GPU_H
#define HY_SF_ON_GPU_H

#include "sf/types.h"

/* Collective. If it fails, one PE prints why. */
bool hy_gpu_forest_open(const char *call, hy_team_t *team, hy_forest_t *forest);

bool hy_gpu_forest_can_use(const hy_sf_caller_t *caller, const char *name, const void *array,
                           hy_reason_t *why);
void hy_gpu_forest_begin(const hy_sf_caller_t *caller, hy_forest_t *forest);
void hy_gpu_forest_end(const hy_sf_caller_t *caller, hy_forest_t *forest);

/* Waits until no other PE uses this one's receive buffers. */
void hy_gpu_forest_drain(const char *call, hy_forest_t *forest);

/* It also takes a forest that was never opened. */
void hy_gpu_forest_close(const char *call, hy_forest_t *forest);

#endif
