/*
 * The memory behind the team regions of the GPU heap and the pinned heap.
 *
 * In the GPU's region, a PE backs its own part from the start, chunk by chunk. It maps those chunks
 * of a peer in which the two have a block together. All chunks stay until the GPU is detached. In
 * the pinned region, a PE pins each block, and its copies on the team's other members.
 */
#ifndef HY_GPU_TEAM_REGION_H
#define HY_GPU_TEAM_REGION_H

#include <stdbool.h>

/* The caller has entered the context, if that still exists. */
void hy_gpu_team_region_close(const char *call, bool context_lives);

#endif
