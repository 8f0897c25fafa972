/* NVSHMEM's routines for teams and their barriers. */
#include "api/nvshmem/status.h"
#include "rma/check.h"

/* What a call is told about one new team, in the standard's terms. */
typedef struct {
    shmem_team_config_t config;
    long mask;
    shmem_team_t handle;
} new_team_t;

static new_team_t convert(const char *call, const nvshmem_team_config_t *config, long mask,
                          const nvshmem_team_t *team)
{
    hy_check_flags(call, "config_mask", mask,
                   NVSHMEM_TEAM_CONFIG_MASK_NUM_CONTEXTS | NVSHMEM_TEAM_CONFIG_MASK_UNIQUEID,
                   "NVSHMEM_TEAM_CONFIG_MASK_NUM_CONTEXTS or _UNIQUEID");
    hy_check_local(call, "the place for the new team", team);
    if (!(mask & NVSHMEM_TEAM_CONFIG_MASK_NUM_CONTEXTS))
        return (new_team_t){.handle = SHMEM_TEAM_INVALID};
    hy_check_local(call, "config", config);
    return (new_team_t){{config->num_contexts}, SHMEM_TEAM_NUM_CONTEXTS, SHMEM_TEAM_INVALID};
}

int nvshmem_team_split_strided(nvshmem_team_t parent_team, int start, int stride, int size,
                               const nvshmem_team_config_t *config, long config_mask,
                               nvshmem_team_t *new_team)
{
    new_team_t made = convert(__func__, config, config_mask, new_team);
    const int error = shmem_team_split_strided(shmemx_team_fromint(parent_team), start, stride,
                                               size, &made.config, made.mask, &made.handle);

    *new_team = shmemx_team_toint(made.handle);
    return error;
}

int nvshmem_team_split_2d(nvshmem_team_t parent_team, int xrange,
                          const nvshmem_team_config_t *xaxis_config, long xaxis_mask,
                          nvshmem_team_t *xaxis_team, const nvshmem_team_config_t *yaxis_config,
                          long yaxis_mask, nvshmem_team_t *yaxis_team)
{
    new_team_t row = convert(__func__, xaxis_config, xaxis_mask, xaxis_team);
    new_team_t column = convert(__func__, yaxis_config, yaxis_mask, yaxis_team);
    const int error =
        shmem_team_split_2d(shmemx_team_fromint(parent_team), xrange, &row.config, row.mask,
                            &row.handle, &column.config, column.mask, &column.handle);

    *xaxis_team = shmemx_team_toint(row.handle);
    *yaxis_team = shmemx_team_toint(column.handle);
    return error;
}

int nvshmemx_team_get_uniqueid(nvshmemx_team_uniqueid_t *uniqueid)
{
    return hy_nvshmem_status(shmemx_team_get_unique_id(uniqueid));
}

int nvshmemx_team_init(nvshmem_team_t *team, nvshmem_team_config_t *config, long config_mask,
                       int npes, int pe_idx_in_team)
{
    new_team_t made = convert(__func__, config, config_mask, team);

    hy_check_local(__func__, "config", config);

    const int error = shmemx_team_create_from_id(config->uniqueid, npes, pe_idx_in_team,
                                                 &made.config, made.mask, &made.handle);
    *team = shmemx_team_toint(made.handle);
    return hy_nvshmem_status(error);
}

void nvshmem_team_get_config(nvshmem_team_t team, nvshmem_team_config_t *config)
{
    shmem_team_config_t found;

    hy_check_local(__func__, "config", config);
    if (shmem_team_get_config(shmemx_team_fromint(team), SHMEM_TEAM_NUM_CONTEXTS, &found) != 0)
        return;
    *config = (nvshmem_team_config_t)NVSHMEM_TEAM_CONFIG_INITIALIZER;
    config->num_contexts = found.num_contexts;
}

void nvshmem_team_destroy(nvshmem_team_t team)
{
    if (team >= NVSHMEM_TEAM_WORLD && team <= NVSHMEMX_TEAM_SAME_MYPE_NODE)
        hy_fatal(__func__, "a predefined team cannot be destroyed; leave it to nvshmem_finalize");
    shmem_team_destroy(shmemx_team_fromint(team));
}

int nvshmem_team_translate_pe(nvshmem_team_t src_team, int src_pe, nvshmem_team_t dest_team)
{
    return shmem_team_translate_pe(shmemx_team_fromint(src_team), src_pe,
                                   shmemx_team_fromint(dest_team));
}

int nvshmem_barrier(nvshmem_team_t team)
{
    return shmemx_mixed_barrier(shmemx_team_fromint(team));
}

void nvshmem_barrier_all(void)
{
    (void)nvshmem_barrier(NVSHMEM_TEAM_WORLD);
}

int nvshmemx_barrier_on_stream(nvshmem_team_t team, struct CUstream_st *stream)
{
    return shmemx_mixed_barrier_on_stream(shmemx_team_fromint(team), stream);
}

void nvshmemx_barrier_all_on_stream(struct CUstream_st *stream)
{
    (void)nvshmemx_barrier_on_stream(NVSHMEM_TEAM_WORLD, stream);
}

/* On a stream a sync is a barrier, so the members must count it as one. */
int nvshmemx_team_sync_on_stream(nvshmem_team_t team, struct CUstream_st *stream)
{
    return nvshmemx_barrier_on_stream(team, stream);
}

void nvshmemx_sync_all_on_stream(struct CUstream_st *stream)
{
    nvshmemx_barrier_all_on_stream(stream);
}
