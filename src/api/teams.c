/* Teams. */
#include "api/cpu_routines.h"
#include "gpu/stream.h"
#include "rma/pointer.h"
#include "runtime/split.h"

HY_ROUTINE(int, shmem_team_my_pe, shmem_team_t team)
{
    return team == SHMEM_TEAM_INVALID ? -1 : hy_team_of(__func__, team)->me;
}

HY_ROUTINE(int, shmem_team_n_pes, shmem_team_t team)
{
    return team == SHMEM_TEAM_INVALID ? -1 : hy_team_of(__func__, team)->size;
}

HY_ROUTINE(int, shmem_team_split_strided, shmem_team_t parent_team, int start, int stride, int size,
           const shmem_team_config_t *config, long config_mask, shmem_team_t *new_team)
{
    return !hy_split_strided(__func__, parent_team, start, stride, size,
                             (hy_new_team_t){config, config_mask, new_team});
}

HY_ROUTINE(int, shmem_team_split_2d, shmem_team_t parent_team, int xrange,
           const shmem_team_config_t *xaxis_config, long xaxis_mask, shmem_team_t *xaxis_team,
           const shmem_team_config_t *yaxis_config, long yaxis_mask, shmem_team_t *yaxis_team)
{
    return !hy_split_2d(__func__, parent_team, xrange,
                        (hy_new_team_t){xaxis_config, xaxis_mask, xaxis_team},
                        (hy_new_team_t){yaxis_config, yaxis_mask, yaxis_team});
}

HY_ROUTINE(int, shmemx_team_create, const int *pes, int npes, uint64_t tag,
           const shmem_team_config_t *config, long config_mask, shmem_team_t *team)
{
    return !hy_team_create(__func__, pes, npes, tag, (hy_new_team_t){config, config_mask, team},
                           false);
}

HY_ROUTINE(void, shmem_team_destroy, shmem_team_t team)
{
    hy_team_destroy(__func__, team);
}

HY_ROUTINE(int, shmem_team_get_config, shmem_team_t team, long config_mask,
           shmem_team_config_t *config)
{
    if (team == SHMEM_TEAM_INVALID)
        return 1;

    const hy_team_t *found = hy_team_of(__func__, team);
    hy_check_team_config(__func__, config, config_mask);
    if (config_mask & SHMEM_TEAM_NUM_CONTEXTS)
        config->num_contexts = found->config.num_contexts;
    return 0;
}

HY_ROUTINE(int, shmem_team_translate_pe, shmem_team_t src_team, int src_pe, shmem_team_t dest_team)
{
    if (src_team == SHMEM_TEAM_INVALID || dest_team == SHMEM_TEAM_INVALID)
        return -1;

    const int pe = hy_team_job_pe(hy_team_of(__func__, src_team), src_pe);
    return hy_team_member_of(hy_team_of(__func__, dest_team), pe);
}

HY_ROUTINE(void *, shmem_team_ptr, shmem_team_t team, const void *dest, int pe)
{
    if (team == SHMEM_TEAM_INVALID)
        return NULL;
    return hy_pointer_for_cpu(__func__, dest, hy_team_job_pe(hy_team_of(__func__, team), pe));
}
