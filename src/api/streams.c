/* Calls on streams. */
#include "api/halves.h"
#include "api/profiling.h"
#include "coll/gpu/stream_collectives.h"
#include "gpu/stream.h"

#define HALYARD_PLAIN_ROUTINE(result, name, parameters, ...)                           \
    HY_WEAK_WITH_PROFILING_NAME(shmemx_##name##_on_stream, pshmemx_##name##_on_stream) \
    result shmemx_##name##_on_stream(HALYARD_UNWRAP parameters, hy_stream_t stream)    \
    {                                                                                  \
        __VA_ARGS__;                                                                   \
    }
#define HALYARD_ROUTINE HALYARD_PLAIN_ROUTINE
#define HALYARD_RETURNING(...)
#define HALYARD_CALL(core, ...) hy_stream_##core(__func__, stream, __VA_ARGS__)
#define HALYARD_PLAIN_CALL HALYARD_CALL

HY_ROUTINE(void, shmemx_signal_consume_on_stream, uint64_t *sig_addr, uint64_t count,
           hy_stream_t stream)
{
    HALYARD_CALL(consume, sig_addr, count);
}

HY_ROUTINE(int, shmemx_alltoallv_on_stream, shmem_team_t team, void *dest, size_t dest_nelems,
           size_t *received, const void *source, const size_t *counts, size_t element_bytes,
           hy_stream_t stream)
{
    HALYARD_CALL(alltoallv, hy_team_of(__func__, team), dest, source,
                 &(halyard_counts_t){counts, received, dest_nelems}, element_bytes);
    return 0;
}

HY_ROUTINE(void, shmemx_quiet_on_stream, hy_stream_t stream)
{
    hy_stream_quiet(__func__, stream);
}

HY_ROUTINE(void, shmemx_barrier_all_on_stream, hy_stream_t stream)
{
    HALYARD_CALL(barrier, SHMEM_TEAM_WORLD);
}

HY_ROUTINE(void, shmemx_sync_all_on_stream, hy_stream_t stream)
{
    HALYARD_CALL(barrier, SHMEM_TEAM_WORLD);
}

/* clang-format off */
HALYARD_STREAM_FAMILIES
HALYARD_DEFINE_WAIT_UNTIL(signal_wait_until, uint64_t)
HALYARD_DEFINE_TEAM_BARRIER(team_sync)
HALYARD_DEFINE_TEAM_BARRIER(team_barrier)
/* clang-format on */
