/* In a build without CUDA no forest has GPU state, so only the last of these is ever called. */
#include "sf/on_gpu.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

bool hy_gpu_forest_open(const char *call, hy_team_t *team, hy_forest_t *forest)
{
    return false;
}

bool hy_gpu_forest_can_use(const hy_sf_caller_t *caller, const char *name, const void *array,
                           hy_reason_t *why)
{
    return false;
}

void hy_gpu_forest_begin(const hy_sf_caller_t *caller, hy_forest_t *forest)
{
}

void hy_gpu_forest_end(const hy_sf_caller_t *caller, hy_forest_t *forest)
{
}

void hy_gpu_forest_drain(const char *call, hy_forest_t *forest)
{
}

void hy_gpu_forest_close(const char *call, hy_forest_t *forest)
{
}
