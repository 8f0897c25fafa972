/* Collectives on teams. */
#include "coll/collectives.h"
#include "api/cpu_routines.h"
#include "coll/alltoallv.h"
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

HY_ROUTINE(int, shmemx_alltoallv, shmem_team_t team, void *dest, size_t dest_nelems,
           size_t *received, const void *source, const size_t *counts, size_t element_bytes)
{
    hy_alltoallv(__func__, hy_team_of(__func__, team), dest, dest_nelems, received, source, counts,
                 element_bytes);
    return 0;
}

/* clang-format off */
HALYARD_COLLECTIVE_FAMILY
HALYARD_COLLECTIVES_OF(HALYARD_CPU_ONLY_RMA_TYPES)
HALYARD_PROMOTED_COLLECTIVE_ROUTINES

#undef HALYARD_PLAIN_ROUTINE
#define HALYARD_PLAIN_ROUTINE(result, name, parameters, ...)                                       \
    HY_ROUTINE(result, shmemx_##name, HALYARD_UNWRAP parameters) { __VA_ARGS__; }
HALYARD_REDUCE_SCATTER_FAMILY
HALYARD_CPU_ONLY_RMA_TYPES(HALYARD_DEFINE_SCATTERED_REALS)
/* clang-format on */
