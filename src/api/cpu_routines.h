/* Binds the routines' bodies to the CPU's cores. */
#ifndef HY_API_CPU_ROUTINES_H
#define HY_API_CPU_ROUTINES_H

#include "api/halves.h"
#include "api/profiling.h"

#include <halyard/operations.h>

#define HALYARD_PLAIN_ROUTINE(result, name, parameters, ...) \
    HY_WEAK_WITH_PROFILING_NAME(shmem_##name, pshmem_##name) \
    result(shmem_##name) parameters                          \
    {                                                        \
        __VA_ARGS__;                                         \
    }
#define HALYARD_ROUTINE(...) HALYARD_WITH_AND_WITHOUT_CTX(HALYARD_PLAIN_ROUTINE, __VA_ARGS__)
#define HALYARD_RETURNING(...) __VA_ARGS__
#define HALYARD_CALL(core, ...) hy_##core(__func__, ctx, __VA_ARGS__)
#define HALYARD_PLAIN_CALL(core, ...) hy_##core(__func__, __VA_ARGS__)

/* Makes halyard/promoted.h's lists define each name as the standard routine of this file. */
#undef HALYARD_PROMOTED
#define HALYARD_PROMOTED(result, name, ...)                                                      \
    HALYARD_CPU result shmemx_##name(__VA_ARGS__) __attribute__((weak, alias("pshmem_" #name))); \
    HALYARD_CPU result pshmemx_##name(__VA_ARGS__) __attribute__((alias("pshmem_" #name)));

#endif
