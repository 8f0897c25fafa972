/* Collectives on teams. */
#include "api/cpu_routines.h"
#include "coll/coll.h"

HY_ROUTINE(void, shmem_barrier_all, void)
{
    hy_barrier(__func__, &hy_world);
}

HY_ROUTINE(void, shmem_sync_all, void)
{
    hy_barrier(__func__, &hy_world);
}

HY_ROUTINE(int, shmem_team_sync, shmem_team_t team)
{
    hy_barrier(__func__, hy_team_of(__func__, team));
    return 0;
}

/* clang-format off */
#define ON_TEAM(name, parameters, core, ...)                                                      \
    HALYARD_DEFINE_PLAIN(int, name, (shmem_team_t team, HALYARD_UNWRAP parameters),               \
        hy_##core(__func__, hy_team_of(__func__, team), __VA_ARGS__); return 0)

#define DEFINE_EXCHANGES(prefix, suffix, type, size)                                              \
    ON_TEAM(prefix##broadcast##suffix,                                                            \
            (type *dest, const type *source, size_t nelems, int PE_root),                         \
            broadcast, dest, source, halyard_bytes(nelems, size), PE_root, true)                  \
    ON_TEAM(prefix##collect##suffix, (type *dest, const type *source, size_t nelems),             \
            collect, dest, source, halyard_bytes(nelems, size))                                   \
    ON_TEAM(prefix##fcollect##suffix, (type *dest, const type *source, size_t nelems),            \
            fcollect, dest, source, halyard_bytes(nelems, size))                                  \
    ON_TEAM(prefix##alltoall##suffix, (type *dest, const type *source, size_t nelems),            \
            alltoall, dest, source, 1, 1, nelems, size)                                           \
    ON_TEAM(prefix##alltoalls##suffix,                                                            \
            (type *dest, const type *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems),        \
            alltoall, dest, source, dst, sst, nelems, size)
#define DEFINE_TYPED_EXCHANGES(name, type) DEFINE_EXCHANGES(name##_, , type, sizeof(type))

#define DEFINE_REDUCTION(name, kind, type)                                                        \
    ON_TEAM(name, (type *dest, const type *source, size_t nreduce),                               \
            reduce, kind, HY_ELEMENT(type), dest, source, nreduce)
#define DEFINE_ARITHMETIC(name, type)                                                             \
    DEFINE_REDUCTION(name##_sum_reduce, HY_SUM, type)                                             \
    DEFINE_REDUCTION(name##_prod_reduce, HY_PROD, type)                                           \
    DEFINE_REDUCTION(name##_sum_inscan, HY_SUM_INSCAN, type)                                      \
    DEFINE_REDUCTION(name##_sum_exscan, HY_SUM_EXSCAN, type)
#define DEFINE_EXTREMES(name, type)                                                               \
    DEFINE_REDUCTION(name##_min_reduce, HY_MIN, type)                                             \
    DEFINE_REDUCTION(name##_max_reduce, HY_MAX, type)
#define DEFINE_BITWISE(name, type)                                                                \
    DEFINE_REDUCTION(name##_and_reduce, HY_AND, type)                                             \
    DEFINE_REDUCTION(name##_or_reduce, HY_OR, type)                                               \
    DEFINE_REDUCTION(name##_xor_reduce, HY_XOR, type)

HALYARD_RMA_TYPES(DEFINE_TYPED_EXCHANGES)
DEFINE_EXCHANGES(, mem, void, 1)
HALYARD_RMA_TYPES(DEFINE_ARITHMETIC)
HALYARD_COMPLEX_TYPES(DEFINE_ARITHMETIC)
HALYARD_RMA_TYPES(DEFINE_EXTREMES)
HALYARD_BITWISE_REDUCE_TYPES(DEFINE_BITWISE)

HALYARD_OLD_INTEGER_TYPES(DEFINE_BITWISE)
HALYARD_PROMOTED_COLLECTIVE_ROUTINES
/* clang-format on */
