/* Gathers all PEs' profiles on PE 0, through a forest, which takes none of the program's heap. */
#ifndef HY_TOOLS_PROFILE_GATHER_H
#define HY_TOOLS_PROFILE_GATHER_H

#include "profile.h"

/* Collective. Returns true only on PE 0. If it fails there, it prints the cause. */
bool hy_gather(hy_profile_t *profile);

#endif
