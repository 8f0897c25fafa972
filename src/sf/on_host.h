/* A star forest's exchanges of host memory. */
#ifndef HY_SF_ON_HOST_H
#define HY_SF_ON_HOST_H

#include "sf/types.h"

/* Collective. If it fails, one PE prints why. */
bool hy_host_forest_open(const char *call, hy_team_t *team, hy_forest_t *forest);

void hy_host_forest_begin(const char *call, hy_forest_t *forest);
void hy_host_forest_end(const char *call, hy_forest_t *forest);

/* Waits until no other PE uses this one's receive buffers. */
void hy_host_forest_drain(const char *call, hy_forest_t *forest);

/* It also takes a forest that was never opened. */
void hy_host_forest_close(const char *call, hy_forest_t *forest);

#endif
