/* Bringing all PEs' shares to PE 0. A forest needs no room in the program's heap. */
#ifndef HY_TOOLS_PROFILE_GATHER_H
#define HY_TOOLS_PROFILE_GATHER_H

#include "profile.h"

/* Collective. Returns true on PE 0, unless a PE has said why not. */
bool hy_gather(hy_profile_t *profile);

#endif
