/* The integers that stand for teams. Kernels find a team from its number alone. */
#ifndef HY_RUNTIME_TEAM_NUMBERS_H
#define HY_RUNTIME_TEAM_NUMBERS_H

#include <shmemx.h>
#include <stdbool.h>

/* Collective: makes the team of the PEs that have the same rank in their nodes, if there is none.
 */
bool hy_team_numbers_prepare(const char *call);

int hy_team_to_number(const char *call, shmem_team_t handle);
shmem_team_t hy_team_from_number(const char *call, int number);

#endif
