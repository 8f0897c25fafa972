/* Atomics and signal updates. */
#include "api/cpu_routines.h"
#include "rma/access.h"

/* clang-format off */
#define DEFINE_OLD_UPDATE(name, type, op, operand, ...)                                           \
    HALYARD_PLAIN_ROUTINE(void, name, (__VA_ARGS__, int pe), shmem_ctx_t ctx = SHMEM_CTX_DEFAULT;  \
        HALYARD_ATOMIC(type, op, dest, operand, 0, NULL))
#define DEFINE_OLD_FETCHING(name, type, op, target, operand, compare, ...)                        \
    HALYARD_PLAIN_ROUTINE(type, name, (__VA_ARGS__, int pe), shmem_ctx_t ctx = SHMEM_CTX_DEFAULT;  \
        type old; HALYARD_ATOMIC(type, op, target, operand, compare, &old); return old)
#define DEFINE_OLD_SWAP(name, type)                                                               \
    DEFINE_OLD_FETCHING(name, type, HALYARD_ATOMIC_SET, dest, value, 0, type *dest, type value)
#define DEFINE_OLD_EXTENDED(name, type)                                                           \
    DEFINE_OLD_FETCHING(name##_fetch, type, HALYARD_ATOMIC_FETCH, source, 0, 0,                   \
                        const type *source)                                                       \
    DEFINE_OLD_UPDATE(name##_set, type, HALYARD_ATOMIC_SET, value, type *dest, type value)        \
    DEFINE_OLD_SWAP(name##_swap, type)
#define DEFINE_OLD_STANDARD(name, type)                                                           \
    DEFINE_OLD_FETCHING(name##_cswap, type, HALYARD_ATOMIC_COMPARE_SWAP, dest, value, cond,       \
                        type *dest, type cond, type value)                                        \
    DEFINE_OLD_FETCHING(name##_finc, type, HALYARD_ATOMIC_ADD, dest, 1, 0, type *dest)            \
    DEFINE_OLD_FETCHING(name##_fadd, type, HALYARD_ATOMIC_ADD, dest, value, 0, type *dest,        \
                        type value)                                                               \
    DEFINE_OLD_UPDATE(name##_inc, type, HALYARD_ATOMIC_ADD, 1, type *dest)                        \
    DEFINE_OLD_UPDATE(name##_add, type, HALYARD_ATOMIC_ADD, value, type *dest, type value)

HALYARD_ATOMIC_FAMILY

HALYARD_EXTENDED_AMO_TYPES(DEFINE_OLD_EXTENDED)
HALYARD_STANDARD_AMO_TYPES(DEFINE_OLD_STANDARD)
DEFINE_OLD_SWAP(swap, long)
/* clang-format on */
