/* The routines of shmemx.h in kernels. It includes this, and documents them. */
#ifndef HALYARD_DEVICE_GROUPED_CUH
#define HALYARD_DEVICE_GROUPED_CUH

#include <halyard/device/bind.h>

/* clang-format off */

/* The host's half of a compilation needs only the declarations. */
#ifdef __CUDA_ARCH__
#define HALYARD_FOR_GROUP(group, result, name, parameters, ...)                                   \
    HALYARD_DEVICE result name parameters                                                         \
    {                                                                                             \
        typedef halyard::group halyard_group;                                                     \
        __attribute__((unused)) shmem_ctx_t ctx = SHMEM_CTX_DEFAULT;                              \
        __VA_ARGS__;                                                                              \
    }

extern "C" {
HALYARD_ANY int shmemx_team_barrier(shmem_team_t team)
{
    HALYARD_PLAIN_CALL(barrier, team);
    return 0;
}

#define HALYARD_PLAIN_ROUTINE(result, name, parameters, ...)                                      \
    HALYARD_ANY result shmemx_##name parameters { __VA_ARGS__; }
HALYARD_REDUCE_SCATTER_FAMILY
#undef HALYARD_PLAIN_ROUTINE
}
#else
#define HALYARD_FOR_GROUP(group, result, name, parameters, ...) __device__ result name parameters;
#endif

#define HALYARD_PLAIN_ROUTINE(result, name, ...)                                                  \
    HALYARD_FOR_GROUP(warp, result, shmemx_##name##_warp, __VA_ARGS__)                            \
    HALYARD_FOR_GROUP(block, result, shmemx_##name##_block, __VA_ARGS__)
#define HALYARD_ROUTINE HALYARD_PLAIN_ROUTINE

HALYARD_GROUP_FAMILIES
HALYARD_DEFINE_TEAM_BARRIER(team_barrier)
/* clang-format on */

#include <halyard/unbind.h>

#endif
