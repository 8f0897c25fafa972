/* Finds each PE's neighbours in a star forest. */
#ifndef HY_SF_SETUP_H
#define HY_SF_SETUP_H

#include "sf/types.h"

/* Collective. Fills in the forest's sides and `half_bytes`. Returns 0 or an error's code. */
int hy_forest_set_up(const char *call, hy_team_t *team, const hy_sf_shape_t *shape,
                     hy_forest_t *forest);

#endif
