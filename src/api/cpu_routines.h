/* Binds the routines' bodies to the CPU's cores, and gives each routine its profiling twin. */
#ifndef HY_API_CPU_ROUTINES_H
#define HY_API_CPU_ROUTINES_H

#include "api/halves.h"

#include <halyard/operations.h>
#include <pshmem.h>
#include <shmemx.h>

/* The standard's name is weak, so that a program's own definition wins in a static link too. */
#define HY_WEAK_WITH_TWIN(name, twin)                   \
    extern __typeof__(name) name __attribute__((weak)); \
    extern __typeof__(name) twin __attribute__((alias(#name)));

#define HALYARD_PLAIN_ROUTINE(result, name, parameters, ...) \
    HY_WEAK_WITH_TWIN(shmem_##name, pshmem_##name)           \
    result(shmem_##name) parameters                          \
    {                                                        \
        __VA_ARGS__;                                         \
    }
#define HALYARD_ROUTINE(...) HALYARD_WITH_AND_WITHOUT_CTX(HALYARD_PLAIN_ROUTINE, __VA_ARGS__)
#define HALYARD_RETURNING(...) __VA_ARGS__
#define HALYARD_CALL(core, ...) hy_##core(__func__, ctx, __VA_ARGS__)
#define HALYARD_PLAIN_CALL(core, ...) hy_##core(__func__, __VA_ARGS__)

/* Heads the definition of a routine that is not made from a table. */
#define HY_ROUTINE(result, name, ...) HY_WEAK_WITH_TWIN(name, p##name) result(name)(__VA_ARGS__)

/* Makes halyard/promoted.h's lists define each name as the standard routine of this file. */
#undef HALYARD_PROMOTED
#define HALYARD_PROMOTED(result, name, ...) \
    HALYARD_CPU result shmemx_##name(__VA_ARGS__) __attribute__((weak, alias("pshmem_" #name)));

#endif
