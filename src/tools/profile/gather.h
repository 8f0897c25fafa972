/* Bringing all PEs' shares to PE 0. A forest needs no room in the program's heap. */
#ifndef HY_PROFILE_GATHER_H
#define HY_PROFILE_GATHER_H

#include "tools/profile/profile.h"

#include <shmemx.h>

/* Both are collective. The second returns true on PE 0, unless a PE has said why not. */
shmemx_sf_t hy_gather_meet(void);
bool hy_gather(shmemx_sf_t forest, hy_profile_t *profile);

#endif
