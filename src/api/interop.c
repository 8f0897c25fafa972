/* The routines of halyard/interop.h, but for those of modules.c. */
#include "api/halves.h"
#include "api/profiling.h"
#include "boot/job.h"
#include "boot/loaded_mpi.h"
#include "gpu/gpu.h"
#include "rma/check.h"
#include "runtime/allocation.h"
#include "runtime/half_atomic.h"
#include "runtime/local_buffers.h"
#include "runtime/mixed_barrier.h"
#include "runtime/team_ids.h"
#include "runtime/team_numbers.h"

HY_ROUTINE(int, shmemx_mpi_attr, const void *comm, shmemx_init_attr_t *attr)
{
    hy_reason_t why;

    if (hy_try_local("comm", comm, &why) && hy_try_local("attr", attr, &why) &&
        hy_loaded_mpi_describe(comm, attr, &why))
        return 0;
    hy_warn(__func__, "%s", why.text);
    return SHMEMX_ERROR_ARGUMENT;
}

HY_ROUTINE(void, shmemx_gpu_attach, void)
{
    hy_job_require(__func__);
    hy_gpu_attach_if_present(__func__);
}

HY_ROUTINE(shmemx_gpu_state_t, shmemx_gpu_state, void)
{
    return hy_gpu_state();
}

HY_ROUTINE(void *, shmemx_space_malloc_largest, shmemx_space_t space, size_t alignment,
           size_t bytes, int is_zeroed)
{
    return hy_symmetric_allocate_largest(__func__, space, bytes, alignment, is_zeroed);
}

HY_ROUTINE(void, shmemx_memcpy_on_stream, void *dest, const void *source, size_t bytes,
           hy_stream_t stream)
{
    hy_stream_copy(__func__, stream, dest, source, bytes);
}

HY_ROUTINE(int, shmemx_register_local, void *buffer, size_t bytes)
{
    return hy_local_buffer_add(__func__, buffer, bytes);
}

HY_ROUTINE(int, shmemx_unregister_local, void *buffer)
{
    return hy_local_buffer_remove(__func__, buffer);
}

HY_ROUTINE(void, shmemx_unregister_all_local, void)
{
    hy_local_buffers_clear(__func__);
}

HY_ROUTINE(uint16_t, shmemx_half_atomic, shmemx_op_t op, struct __half *dest, uint16_t bits, int pe)
{
    return hy_half_atomic(__func__, op, dest, bits, pe);
}

HY_ROUTINE(int, shmemx_teams_prepare, void)
{
    return hy_team_numbers_prepare(__func__) && hy_team_ids_prepare(__func__)
               ? 0
               : SHMEMX_ERROR_NO_MEMORY;
}

HY_ROUTINE(int, shmemx_team_toint, shmem_team_t team)
{
    return hy_team_to_number(__func__, team);
}

HY_ROUTINE(shmem_team_t, shmemx_team_fromint, int number)
{
    return hy_team_from_number(__func__, number);
}

HY_ROUTINE(int, shmemx_team_get_unique_id, uint64_t *id)
{
    hy_check_local(__func__, "id", id);
    *id = hy_team_new_id(__func__);
    return 0;
}

HY_ROUTINE(int, shmemx_team_create_from_id, uint64_t id, int npes, int my_pe,
           const shmem_team_config_t *config, long config_mask, shmem_team_t *team)
{
    return hy_team_create_from_id(__func__, id, npes, my_pe,
                                  (hy_new_team_t){config, config_mask, team})
               ? 0
               : SHMEMX_ERROR_FAILED;
}

HY_ROUTINE(int, shmemx_mixed_barrier, shmem_team_t team)
{
    hy_mixed_barrier(__func__, hy_team_of(__func__, team));
    return 0;
}

HY_ROUTINE(int, shmemx_mixed_barrier_on_stream, shmem_team_t team, hy_stream_t stream)
{
    hy_mixed_barrier_on_stream(__func__, hy_team_of(__func__, team), stream);
    return 0;
}
