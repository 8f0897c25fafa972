/* Pinned memory through which a team's streams pass their reductions to the CPU. */
#ifndef HY_GPU_TEAM_STAGING_H
#define HY_GPU_TEAM_STAGING_H

#include "util/base.h"

/*
 * Returns at least `bytes`, for the team at `gpu_index`. The caller has entered the GPU's context.
 * The memory lasts until the GPU is detached, since a CUDA graph may have captured its address.
 */
char *hy_team_staging(const char *call, uint32_t gpu_index, size_t bytes);

void hy_team_staging_close(const char *call, bool context_lives);

#endif
