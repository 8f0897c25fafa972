/* Makes, finds and destroys star forests. */
#ifndef HY_SF_FOREST_H
#define HY_SF_FOREST_H

#include "sf/types.h"

/* Collective. Returns 0 or an error's code. */
int hy_sf_create(const char *call, shmem_team_t team, const hy_sf_shape_t *shape, shmemx_sf_t *sf);

/* Collective. */
void hy_sf_destroy(const char *call, shmemx_sf_t sf);

/* Returns NULL, with the reason in `why`, for a handle that is not in use. */
hy_forest_t *hy_forest_of(const char *call, shmemx_sf_t sf, hy_reason_t *why);

#endif
