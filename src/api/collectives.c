/* Collectives on teams. */
#include "coll/collectives.h"
#include "api/cpu_routines.h"
#include "coll/barrier.h"
HY_ROUTINE(void, shmem_barrier_all, void)
{
    hy_barrier(__func__, &hy_world);
}

HY_ROUTINE(void, shmem_sync_all, void)
{
    hy_team_sync(__func__, &hy_world);
}

HY_ROUTINE(int, shmem_team_sync, shmem_team_t team)
{
    hy_team_sync(__func__, hy_team_of(__func__, team));
    return 0;
}

HY_ROUTINE(int, shmemx_team_barrier, shmem_team_t team)
{
    hy_barrier(__func__, hy_team_of(__func__, team));
    return 0;
}

/* clang-format off */
HALYARD_COLLECTIVE_FAMILY
HALYARD_COLLECTIVES_OF(HALYARD_CPU_ONLY_RMA_TYPES)
HALYARD_PROMOTED_COLLECTIVE_ROUTINES
/* clang-format on */
