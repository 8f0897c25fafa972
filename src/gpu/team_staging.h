/*
 * The memory in which a team's streams stage their collectives. The caller has entered the GPU's
 * context. All of it lasts until the GPU is detached, since a CUDA graph may have captured its
 * address.
 */
#ifndef HY_GPU_TEAM_STAGING_H
#define HY_GPU_TEAM_STAGING_H

#include "team/team.h"

/* A team has a buffer for each use. All but the last are pinned, and start as zeros. */
typedef enum {
    HY_STAGING_OF_PIECES,
    HY_STAGING_OF_ROUNDS,
    HY_PACKING_ON_HOST,
    HY_PACKING_ON_GPU,
    HY_STAGING_USES
} hy_staging_use_t;

/* Returns at least `bytes`, for the team at `gpu_index`. */
char *hy_team_staging(const char *call, uint32_t gpu_index, hy_staging_use_t use, size_t bytes);

enum { HY_MOST_SHARED_STAGING = 64 << 20 };

typedef struct {
    char *start;
    size_t bytes;
} hy_shared_staging_t;

/*
 * Local: for a team within one node whose GPUs do not all map each other, returns at least `bytes`
 * of pinned memory. The members that pass the same size get the same memory.
 */
hy_shared_staging_t hy_team_shared_staging(const char *call, const hy_team_t *team, size_t bytes);

/* The first is collective. */
void hy_team_staging_open(const char *call);
void hy_team_staging_close(const char *call, bool context_lives);

#endif
