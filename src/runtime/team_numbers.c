#include "runtime/team_numbers.h"

#include "boot/job.h"
#include "coll/collectives.h"
#include "runtime/split.h"

#include <halyard/team_numbers.h>
#include <stdlib.h>

/* A handle from before a finalize stays invalid, so this is never cleared. */
static shmem_team_t same_rank;

/* Only its own node is known to a PE, so the PEs tell each other their ranks. */
static int list_same_rank(const char *call, int *pes)
{
    int count = 0;

    hy_fcollect(call, &hy_world, pes, &hy_node.rank, sizeof *pes);
    for (int pe = 0; pe < hy_job.npes; pe++)
        if (pes[pe] == hy_node.rank)
            pes[count++] = pe;
    return count;
}

bool hy_team_numbers_prepare(const char *call)
{
    hy_job_require(call);
    if (hy_team_find(same_rank))
        return true;

    int *pes = hy_allocate(call, (size_t)hy_job.npes, sizeof *pes);
    const int npes = list_same_rank(call, pes);
    const bool is_made =
        hy_team_create(call, pes, npes, 0, (hy_new_team_t){.handle = &same_rank}, true);

    free(pes);
    return is_made;
}

int hy_team_to_number(const char *call, shmem_team_t handle)
{
    if (handle == SHMEM_TEAM_INVALID)
        return -1;

    const hy_team_t *team = hy_team_of(call, handle);
    if (team->gpu_index == HALYARD_NO_GPU_INDEX)
        hy_fatal(call,
                 "only %d of a PE's teams have numbers at a time; destroy some before making more",
                 HALYARD_GPU_TEAMS - HALYARD_PREDEFINED_TEAMS);
    if (hy_team_is_predefined(team))
        return (int)team->gpu_index;
    return handle == same_rank
               ? HALYARD_SAME_RANK_TEAM
               : (int)team->gpu_index - HALYARD_PREDEFINED_TEAMS + HALYARD_FIRST_MADE_TEAM;
}

shmem_team_t hy_team_from_number(const char *call, int number)
{
    if (number == -1)
        return SHMEM_TEAM_INVALID;

    const uint32_t gpu_index = halyard_gpu_index_of_number(number);
    if (gpu_index < HALYARD_PREDEFINED_TEAMS)
        return gpu_index == 0 ? SHMEM_TEAM_WORLD : SHMEM_TEAM_SHARED;
    hy_job_require(call);

    const hy_team_t *team = gpu_index < HALYARD_GPU_TEAMS ? hy_team_at_gpu_index(gpu_index) : NULL;
    if (!team || (team->handle == same_rank) != (number == HALYARD_SAME_RANK_TEAM))
        hy_fatal(
            call,
            "team %d was destroyed or never created; pass a predefined team or one from a split",
            number);
    return team->handle;
}
