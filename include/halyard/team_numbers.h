/* How the numbers of shmemx_team_toint follow from teams' GPU indices. Not an API. */
#ifndef HALYARD_TEAM_NUMBERS_H
#define HALYARD_TEAM_NUMBERS_H

#include <halyard/device/layout.h>

enum { HALYARD_NODE_TEAM = 2, HALYARD_SAME_RANK_TEAM = 3, HALYARD_FIRST_MADE_TEAM = 9 };

/* The result is at least HALYARD_GPU_TEAMS if no team can have the number. */
HALYARD_SHARED uint32_t halyard_gpu_index_of_number(int number)
{
    if (number >= HALYARD_FIRST_MADE_TEAM)
        return (uint32_t)number - HALYARD_FIRST_MADE_TEAM + HALYARD_PREDEFINED_TEAMS;
    if ((uint32_t)number <= HALYARD_NODE_TEAM)
        return number != 0;
    return number == HALYARD_SAME_RANK_TEAM ? HALYARD_GPU_TEAMS - 1 : HALYARD_GPU_TEAMS;
}

#endif
