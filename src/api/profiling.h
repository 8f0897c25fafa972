/* Gives each routine its profiling name, which starts with pshmem. */
#ifndef HY_API_PROFILING_H
#define HY_API_PROFILING_H

#include <pshmemx.h>

/* The public name is weak, so that a program's own definition wins in a static link too. */
#define HY_WEAK_WITH_PROFILING_NAME(name, profiling_name) \
    extern __typeof__(name) name __attribute__((weak));   \
    extern __typeof__(name) profiling_name __attribute__((alias(#name)));

/* Heads the definition of a routine that is not made from a table. */
#define HY_ROUTINE(result, name, ...) \
    HY_WEAK_WITH_PROFILING_NAME(name, p##name) result(name)(__VA_ARGS__)

#endif
