/* Collectives on active sets. */
#include "api/cpu_routines.h"
#include "coll/barrier.h"
#include "coll/collectives.h"
#include "runtime/active_set.h"
#include "team/team.h"
#include "util/error.h"
static size_t checked_count(const char *call, int nreduce)
{
    if (nreduce < 0)
        hy_fatal(call, "nreduce %d is negative; pass the number of elements", nreduce);
    return (size_t)nreduce;
}

/* clang-format off */
#define ON_SET(name, parameters, ...)                                                              \
    HALYARD_PLAIN_ROUTINE(void, name, parameters,                                                  \
        hy_team_t *team = hy_active_set_enter(__func__, PE_start, logPE_stride, PE_size, pSync);   \
        __VA_ARGS__;                                                                               \
        hy_active_set_leave(__func__, team))
#define DEFINE_EXCHANGE(name, parameters, core, ...)                                               \
    ON_SET(name, (void *dest, const void *source, HALYARD_UNWRAP parameters, HALYARD_ACTIVE_SET,   \
                  long *pSync),                                                                    \
           hy_##core(__func__, team, dest, source, __VA_ARGS__))
#define DEFINE_EXCHANGES(bits, size)                                                               \
    DEFINE_EXCHANGE(broadcast##bits, (size_t nelems, int PE_root),                                 \
                    broadcast_to_others, halyard_bytes(nelems, size), PE_root)                     \
    DEFINE_EXCHANGE(collect##bits, (size_t nelems), collect, halyard_bytes(nelems, size))          \
    DEFINE_EXCHANGE(fcollect##bits, (size_t nelems), fcollect, halyard_bytes(nelems, size))        \
    DEFINE_EXCHANGE(alltoall##bits, (size_t nelems), alltoall, 1, 1, nelems, size)                 \
    DEFINE_EXCHANGE(alltoalls##bits, (ptrdiff_t dst, ptrdiff_t sst, size_t nelems),                \
                    alltoall, dst, sst, nelems, size)

#define DEFINE_TO_ALL(name, kind, type)                                                            \
    ON_SET(name, (HALYARD_TO_ALL_PARAMETERS(type)), (void)pWrk;                                    \
           hy_reduce(__func__, team, dest, source, checked_count(__func__, nreduce),               \
                     HALYARD_COMBINING(kind, type)))
#define DEFINE_ARITHMETIC(name, type)                                                              \
    DEFINE_TO_ALL(name##_sum_to_all, HALYARD_SUM, type)                                            \
    DEFINE_TO_ALL(name##_prod_to_all, HALYARD_PROD, type)
#define DEFINE_EXTREMES(name, type)                                                                \
    DEFINE_TO_ALL(name##_min_to_all, HALYARD_MIN, type)                                            \
    DEFINE_TO_ALL(name##_max_to_all, HALYARD_MAX, type)
#define DEFINE_BITWISE(name, type)                                                                 \
    DEFINE_TO_ALL(name##_and_to_all, HALYARD_AND, type)                                            \
    DEFINE_TO_ALL(name##_or_to_all, HALYARD_OR, type)                                              \
    DEFINE_TO_ALL(name##_xor_to_all, HALYARD_XOR, type)

ON_SET(barrier, (HALYARD_ACTIVE_SET, long *pSync), hy_barrier(__func__, team))
ON_SET(sync, (HALYARD_ACTIVE_SET, long *pSync), hy_team_sync(__func__, team))
HALYARD_ACTIVE_SET_SIZES(DEFINE_EXCHANGES)
HALYARD_OLD_REAL_TYPES(DEFINE_ARITHMETIC)
HALYARD_COMPLEX_TYPES(DEFINE_ARITHMETIC)
HALYARD_OLD_REAL_TYPES(DEFINE_EXTREMES)
HALYARD_OLD_INTEGER_TYPES(DEFINE_BITWISE)
/* clang-format on */
