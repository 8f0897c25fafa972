/* Making and destroying forests. */
#include "sf/forest.h"

#include "boot/job.h"
#include "rma/check.h"
#include "runtime/lifecycle.h"
#include "sf/on_gpu.h"
#include "sf/on_host.h"
#include "sf/setup.h"
#include "team/sync.h"
#include "util/handle.h"

#include <stdlib.h>

static hy_handle_table_t handles = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void free_forest(const char *call, hy_forest_t *forest)
{
    hy_gpu_forest_close(call, forest);
    hy_host_forest_close(call, forest);
    for (int side = 0; side < HY_SIDES; side++) {
        free(forest->sides[side].neighbours);
        free(forest->sides[side].index_storage);
    }
    free(forest);
}

static void free_at_finalize(void *forest)
{
    free_forest("shmem_finalize", forest);
}

static void free_all_forests(const char *call)
{
    (void)call;
    hy_handle_clear(&handles, free_at_finalize);
}

static hy_finalizer_t finalizer = {.forget = free_all_forests};

static int build(const char *call, hy_team_t *team, const hy_sf_shape_t *shape, hy_forest_t *forest)
{
    const bool has_host = shape->space != SHMEMX_SPACE_DEVICE,
               has_gpu = shape->space != SHMEMX_SPACE_HOST;

    hy_sync(call, team, hy_signature(HY_SYNC_FOREST, shape->space, shape->max_unit_bytes));
    if (has_gpu && !hy_team_finds_gpu(call, team))
        return SHMEMX_ERROR_NO_GPU;

    const int error = hy_forest_set_up(call, team, shape, forest);
    if (error)
        return error;
    if ((has_host && !hy_host_forest_open(call, team, forest)) ||
        (has_gpu && !hy_gpu_forest_open(call, team, forest)))
        return SHMEMX_ERROR_NO_MEMORY;

    /* No PE may send before all receive buffers are zero. */
    hy_sync(call, team, hy_signature(HY_SYNC_INTERNAL, 0, 0));
    return 0;
}

int hy_sf_create(const char *call, shmem_team_t team, const hy_sf_shape_t *shape, shmemx_sf_t *sf)
{
    hy_team_t *members = hy_team_of(call, team);

    hy_check_local(call, "sf", sf);
    hy_check_space(call, shape->space);
    *sf = SHMEMX_SF_INVALID;

    hy_forest_t *forest = hy_allocate(call, 1, sizeof *forest);
    forest->max_unit_bytes = shape->max_unit_bytes;

    const int error = build(call, members, shape, forest);
    if (error) {
        free_forest(call, forest);
        return error;
    }
    *sf = (shmemx_sf_t)hy_handle_add(call, &handles, forest, false, 0);
    if (*sf == SHMEMX_SF_INVALID)
        hy_fatal(call, "this PE has too many forests; destroy some with shmemx_sf_destroy");
    hy_at_finalize(&finalizer);
    return 0;
}

hy_forest_t *hy_forest_of(const char *call, shmemx_sf_t sf, hy_reason_t *why)
{
    hy_forest_t *forest = sf ? hy_handle_find(&handles, (uintptr_t)sf) : NULL;

    if (!forest) {
        hy_job_require(call);
        hy_fail(why, "forest %p was destroyed or never created; pass one from shmemx_sf_create",
                (void *)sf);
    }
    return forest;
}

void hy_sf_destroy(const char *call, shmemx_sf_t sf)
{
    hy_reason_t why;

    if (sf == SHMEMX_SF_INVALID)
        return;

    hy_forest_t *forest = hy_forest_of(call, sf, &why);
    if (!forest)
        hy_fatal(call, "%s", why.text);
    if (forest->begun_by)
        hy_fatal(call, "the exchange that %s began is still open; end it first", forest->begun_by);
    if (forest->host.block)
        hy_host_forest_drain(call, forest);
    if (forest->gpu)
        hy_gpu_forest_drain(call, forest);
    free_forest(call, hy_handle_remove(call, &handles, (uintptr_t)sf));
}
