/* Contexts and ordering. */
#include "api/cpu_routines.h"
#include "rma/check.h"
#include "rma/context.h"

static int create(const char *call, shmem_team_t team, long options, shmem_ctx_t *ctx)
{
    hy_check_local(call, "ctx", ctx);
    *ctx = team == SHMEM_TEAM_INVALID ? SHMEM_CTX_INVALID
                                      : hy_context_create(call, hy_team_of(call, team), options);
    return *ctx == SHMEM_CTX_INVALID;
}

HY_ROUTINE(int, shmem_ctx_create, long options, shmem_ctx_t *ctx)
{
    return create(__func__, SHMEM_TEAM_WORLD, options, ctx);
}

HY_ROUTINE(int, shmem_team_create_ctx, shmem_team_t team, long options, shmem_ctx_t *ctx)
{
    return create(__func__, team, options, ctx);
}

HY_ROUTINE(void, shmem_ctx_destroy, shmem_ctx_t ctx)
{
    hy_context_destroy(__func__, ctx);
}

HY_ROUTINE(int, shmem_ctx_get_team, shmem_ctx_t ctx, shmem_team_t *team)
{
    hy_check_local(__func__, "team", team);
    *team =
        ctx == SHMEM_CTX_INVALID ? SHMEM_TEAM_INVALID : hy_context_of(__func__, ctx)->team->handle;
    return *team == SHMEM_TEAM_INVALID;
}

HY_ROUTINE(void, shmem_ctx_session_start, shmem_ctx_t ctx, long options,
           const shmem_ctx_session_config_t *config, long config_mask)
{
    (void)options; /* The standard lets a program pass any. */
    if (ctx == SHMEM_CTX_INVALID)
        return;
    hy_context_of(__func__, ctx);
    if (config_mask != 0)
        hy_check_local(__func__, "config", config);
}

HY_ROUTINE(void, shmem_ctx_session_stop, shmem_ctx_t ctx)
{
    if (ctx != SHMEM_CTX_INVALID)
        hy_context_of(__func__, ctx);
}

HY_ROUTINE(void, shmem_fence, void)
{
    hy_fence(__func__, SHMEM_CTX_DEFAULT);
}

HY_ROUTINE(void, shmem_ctx_fence, shmem_ctx_t ctx)
{
    hy_fence(__func__, ctx);
}

HY_ROUTINE(void, shmem_quiet, void)
{
    hy_quiet(__func__, SHMEM_CTX_DEFAULT);
}

HY_ROUTINE(void, shmem_ctx_quiet, shmem_ctx_t ctx)
{
    hy_quiet(__func__, ctx);
}

HY_ROUTINE(void, shmem_pe_quiet, const int *target_pes, size_t npes)
{
    hy_pe_quiet(__func__, SHMEM_CTX_DEFAULT, target_pes, npes);
}

HY_ROUTINE(void, shmem_ctx_pe_quiet, shmem_ctx_t ctx, const int *target_pes, size_t npes)
{
    hy_pe_quiet(__func__, ctx, target_pes, npes);
}

/* clang-format off */
#define DEFINE_CACHE_ROUTINES(whole, line)                                                        \
    HALYARD_PLAIN_ROUTINE(void, whole, (void), return)                                             \
    HALYARD_PLAIN_ROUTINE(void, line, (void *dest), (void)dest)
DEFINE_CACHE_ROUTINES(set_cache_inv, set_cache_line_inv)
DEFINE_CACHE_ROUTINES(clear_cache_inv, clear_cache_line_inv)
DEFINE_CACHE_ROUTINES(udcflush, udcflush_line)
/* clang-format on */
