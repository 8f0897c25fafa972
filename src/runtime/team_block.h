/*
 * Symmetric memory that only a team allocates, for the library's own needs. A block has the same
 * offset in the team region of every member, so puts, gets and atomics take its address as they
 * take any other. Threads can allocate for different teams at once.
 */
#ifndef HY_RUNTIME_TEAM_BLOCK_H
#define HY_RUNTIME_TEAM_BLOCK_H

#include "team/team.h"

#include <shmemx.h>

/*
 * Collective. The block is as large as the most that a member asks for, and is not zeroed. If it
 * does not fit on some member, all get NULL and one prints why. Any `space` but the host's needs an
 * attached GPU.
 */
char *hy_team_block_take(const char *call, hy_team_t *team, shmemx_space_t space, size_t bytes);

/* Local. No other PE may be using the block, which may be NULL. Unpinning waits for the GPU. */
void hy_team_block_release(const char *call, shmemx_space_t space, const char *block);

#endif
