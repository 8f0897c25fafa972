/*
 * The generic names, as C++ overloads. shmem.h includes this, and documents the routines that they
 * stand for. A kernel can call an overload if it can call that routine.
 */
#ifndef HALYARD_OVERLOADS_H
#define HALYARD_OVERLOADS_H

#include <halyard/generic_types.h>

#ifdef __CUDACC_RTC__
#define HALYARD_INLINE_CPU static inline __device__
#else
#define HALYARD_INLINE_CPU static inline
#endif
#ifdef __CUDACC__
#define HALYARD_INLINE_ANY static __forceinline__ __host__ __device__
#else
#define HALYARD_INLINE_ANY static inline
#endif
#define HALYARD_INLINE_LATE HALYARD_LATE_TEMPLATE HALYARD_INLINE_ANY

/* clang-format off */

/* Both take (where, result, _type, _op, (arguments), parameters...). */
#define HALYARD_OVERLOAD(where, result, name, op, arguments, ...)                                  \
    HALYARD_INLINE##where result shmem##op(__VA_ARGS__) { return (shmem##name##op) arguments; }
#define HALYARD_AFTER_CTX(...) (ctx, __VA_ARGS__)
#define HALYARD_OVERLOAD_CTX(where, result, name, op, arguments, ...)                              \
    HALYARD_OVERLOAD(where, result, _ctx##name, op, HALYARD_AFTER_CTX arguments, shmem_ctx_t ctx,  \
                     __VA_ARGS__)
#define HALYARD_OVERLOAD_FORM(...) HALYARD_OVERLOAD(__VA_ARGS__) HALYARD_OVERLOAD_CTX(__VA_ARGS__)

#define HALYARD_OVERLOAD_TRANSFER(name, type, where, op)                                           \
    HALYARD_OVERLOAD_FORM(where, void, name, op, (dest, source, nelems, pe),                       \
                          type *dest, const type *source, size_t nelems, int pe)
#define HALYARD_OVERLOAD_PUT_SIGNAL(name, type, where, op)                                         \
    HALYARD_OVERLOAD_FORM(where, void, name, op,                                                   \
                          (dest, source, nelems, sig_addr, sig_value, sig_op, pe),                 \
                          type *dest, const type *source, size_t nelems, uint64_t *sig_addr,       \
                          uint64_t sig_value, int sig_op, int pe)
#define HALYARD_OVERLOAD_TRANSFERS(name, type, where)                                              \
    HALYARD_OVERLOAD_TRANSFER(name, type, where, _put)                                             \
    HALYARD_OVERLOAD_TRANSFER(name, type, where, _put_nbi)                                         \
    HALYARD_OVERLOAD_TRANSFER(name, type, where, _get)                                             \
    HALYARD_OVERLOAD_TRANSFER(name, type, where, _get_nbi)                                         \
    HALYARD_OVERLOAD_PUT_SIGNAL(name, type, where, _put_signal)                                    \
    HALYARD_OVERLOAD_PUT_SIGNAL(name, type, where, _put_signal_nbi)
#define HALYARD_OVERLOAD_ELEMENTS(name, type, where)                                               \
    HALYARD_OVERLOAD_FORM(where, void, name, _p, (dest, value, pe), type *dest, type value, int pe)\
    HALYARD_OVERLOAD_FORM(where, type, name, _g, (source, pe), const type *source, int pe)

/* The cast keeps a compiler from looking at the result's type before the overload is used. */
#define HALYARD_OVERLOAD_LATE_G(type, routine, arguments, ...)                                     \
    HALYARD_INLINE_LATE type shmem_g(__VA_ARGS__)                                                  \
    { return static_cast<type (*)(__VA_ARGS__)>(routine) arguments; }
#define HALYARD_OVERLOAD_LATE_ELEMENTS(name, type, where)                                          \
    HALYARD_OVERLOAD_FORM(where, void, name, _p, (dest, value, pe), HALYARD_LATE(type) *dest,      \
                          HALYARD_LATE(type) value, int pe)                                        \
    HALYARD_OVERLOAD_LATE_G(HALYARD_LATE(type), shmem##name##_g, (source, pe),                     \
                            const type *source, int pe)                                            \
    HALYARD_OVERLOAD_LATE_G(HALYARD_LATE(type), shmem_ctx##name##_g, (ctx, source, pe),            \
                            shmem_ctx_t ctx, const type *source, int pe)

#define HALYARD_OVERLOAD_STRIDES(name, type, where, op, block_op)                                  \
    HALYARD_OVERLOAD_FORM(where, void, name, op, (dest, source, dst, sst, nelems, pe), type *dest, \
                          const type *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, int pe) \
    HALYARD_OVERLOAD_FORM(where, void, name, block_op,                                             \
                          (dest, source, dst, sst, bsize, nblocks, pe), type *dest,                \
                          const type *source, ptrdiff_t dst, ptrdiff_t sst, size_t bsize,          \
                          size_t nblocks, int pe)
#define HALYARD_OVERLOAD_COPIES(name, type, where)                                                 \
    HALYARD_OVERLOAD_TRANSFERS(name, type, where)                                                  \
    HALYARD_OVERLOAD_STRIDES(name, type, where, _iput, _ibput)                                     \
    HALYARD_OVERLOAD_STRIDES(name, type, where, _iget, _ibget)

/* `values` are the arguments. The parameters lack the last one, `pe`. */
#define HALYARD_OVERLOAD_FETCHING(name, type, where, op, values, ...)                              \
    HALYARD_OVERLOAD_FORM(where, type, name, op, values, __VA_ARGS__, int pe)                      \
    HALYARD_OVERLOAD_FORM(where, void, name, op##_nbi, HALYARD_AFTER_FETCH values, type *fetch,    \
                          __VA_ARGS__, int pe)
#define HALYARD_AFTER_FETCH(...) (fetch, __VA_ARGS__)
#define HALYARD_OVERLOAD_UPDATE(name, type, where, op, fetch_op)                                   \
    HALYARD_OVERLOAD_FORM(where, void, name, op, (dest, value, pe), type *dest, type value, int pe)\
    HALYARD_OVERLOAD_FETCHING(name, type, where, fetch_op, (dest, value, pe), type *dest,          \
                              type value)
#define HALYARD_OVERLOAD_EXTENDED_AMO(name, type, where)                                           \
    HALYARD_OVERLOAD_FETCHING(name, type, where, _atomic_fetch, (source, pe), const type *source)  \
    HALYARD_OVERLOAD_UPDATE(name, type, where, _atomic_set, _atomic_swap)                          \
    HALYARD_OVERLOAD_UPDATE(name, type, where, _atomic_add, _atomic_fetch_add)
#define HALYARD_OVERLOAD_STANDARD_AMO(name, type, where)                                           \
    HALYARD_OVERLOAD_FORM(where, void, name, _atomic_inc, (dest, pe), type *dest, int pe)          \
    HALYARD_OVERLOAD_FETCHING(name, type, where, _atomic_fetch_inc, (dest, pe), type *dest)        \
    HALYARD_OVERLOAD_FETCHING(name, type, where, _atomic_compare_swap, (dest, cond, value, pe),    \
                              type *dest, type cond, type value)
#define HALYARD_OVERLOAD_BITWISE_AMO(name, type, where)                                            \
    HALYARD_OVERLOAD_UPDATE(name, type, where, _atomic_and, _atomic_fetch_and)                     \
    HALYARD_OVERLOAD_UPDATE(name, type, where, _atomic_or, _atomic_fetch_or)                       \
    HALYARD_OVERLOAD_UPDATE(name, type, where, _atomic_xor, _atomic_fetch_xor)

#define HALYARD_OVERLOAD_WAIT(name, type, where)                                                   \
    HALYARD_OVERLOAD(where, void, name, _wait_until, (const_cast<type *>(ivar), cmp, cmp_value),   \
                     volatile type *ivar, int cmp, type cmp_value)                                 \
    HALYARD_OVERLOAD(where, int, name, _test, (const_cast<type *>(ivar), cmp, cmp_value),          \
                     volatile type *ivar, int cmp, type cmp_value)
#define HALYARD_OVERLOAD_ARRAY_FORMS(name, type, where, all_result, verb, suffix, values_type)     \
    HALYARD_OVERLOAD(where, all_result, name, verb##_all##suffix,                                  \
                     (ivars, nelems, status, cmp, values),                                         \
                     type *ivars, size_t nelems, const int *status, int cmp, values_type values)   \
    HALYARD_OVERLOAD(where, size_t, name, verb##_any##suffix,                                      \
                     (ivars, nelems, status, cmp, values),                                         \
                     type *ivars, size_t nelems, const int *status, int cmp, values_type values)   \
    HALYARD_OVERLOAD(where, size_t, name, verb##_some##suffix,                                     \
                     (ivars, nelems, indices, status, cmp, values), type *ivars, size_t nelems,    \
                     size_t *indices, const int *status, int cmp, values_type values)
#define HALYARD_OVERLOAD_ARRAY_WAITS(name, type, where)                                            \
    HALYARD_OVERLOAD_ARRAY_FORMS(name, type, where, void, _wait_until, , type)                     \
    HALYARD_OVERLOAD_ARRAY_FORMS(name, type, where, void, _wait_until, _vector, const type *)      \
    HALYARD_OVERLOAD_ARRAY_FORMS(name, type, where, int, _test, , type)                            \
    HALYARD_OVERLOAD_ARRAY_FORMS(name, type, where, int, _test, _vector, const type *)

#define HALYARD_OVERLOAD_COLLECTIVE(name, type, where, op)                                         \
    HALYARD_OVERLOAD(where, int, name, op, (team, dest, source, nelems),                           \
                     shmem_team_t team, type *dest, const type *source, size_t nelems)
#define HALYARD_OVERLOAD_EXCHANGES(name, type, where)                                              \
    HALYARD_OVERLOAD(where, int, name, _broadcast, (team, dest, source, nelems, PE_root),          \
                     shmem_team_t team, type *dest, const type *source, size_t nelems,             \
                     int PE_root)                                                                  \
    HALYARD_OVERLOAD_COLLECTIVE(name, type, where, _collect)                                       \
    HALYARD_OVERLOAD_COLLECTIVE(name, type, where, _fcollect)                                      \
    HALYARD_OVERLOAD_COLLECTIVE(name, type, where, _alltoall)                                      \
    HALYARD_OVERLOAD(where, int, name, _alltoalls, (team, dest, source, dst, sst, nelems),         \
                     shmem_team_t team, type *dest, const type *source, ptrdiff_t dst,             \
                     ptrdiff_t sst, size_t nelems)
#define HALYARD_OVERLOAD_ARITHMETIC(name, type, where)                                             \
    HALYARD_OVERLOAD_COLLECTIVE(name, type, where, _sum_reduce)                                    \
    HALYARD_OVERLOAD_COLLECTIVE(name, type, where, _prod_reduce)                                   \
    HALYARD_OVERLOAD_COLLECTIVE(name, type, where, _sum_inscan)                                    \
    HALYARD_OVERLOAD_COLLECTIVE(name, type, where, _sum_exscan)
#define HALYARD_OVERLOAD_COLLECTIVES(name, type, where)                                            \
    HALYARD_OVERLOAD_EXCHANGES(name, type, where)                                                  \
    HALYARD_OVERLOAD_ARITHMETIC(name, type, where)                                                 \
    HALYARD_OVERLOAD_COLLECTIVE(name, type, where, _min_reduce)                                    \
    HALYARD_OVERLOAD_COLLECTIVE(name, type, where, _max_reduce)
#define HALYARD_OVERLOAD_BITWISE_REDUCTIONS(name, type, where)                                     \
    HALYARD_OVERLOAD_COLLECTIVE(name, type, where, _and_reduce)                                    \
    HALYARD_OVERLOAD_COLLECTIVE(name, type, where, _or_reduce)                                     \
    HALYARD_OVERLOAD_COLLECTIVE(name, type, where, _xor_reduce)

#define HALYARD_OVERLOAD_OLD_EXTENDED_AMO(name, type, where)                                       \
    HALYARD_OVERLOAD(where, type, name, _fetch, (source, pe), const type *source, int pe)          \
    HALYARD_OVERLOAD(where, void, name, _set, (dest, value, pe), type *dest, type value, int pe)
#define HALYARD_OVERLOAD_OLD_SWAP(name, type, where)                                               \
    HALYARD_OVERLOAD(where, type, name, _swap, (dest, value, pe), type *dest, type value, int pe)
#define HALYARD_OVERLOAD_OLD_STANDARD_AMO(name, type, where)                                       \
    HALYARD_OVERLOAD(where, type, name, _cswap, (dest, cond, value, pe), type *dest, type cond,    \
                     type value, int pe)                                                           \
    HALYARD_OVERLOAD(where, type, name, _finc, (dest, pe), type *dest, int pe)                     \
    HALYARD_OVERLOAD(where, void, name, _inc, (dest, pe), type *dest, int pe)                      \
    HALYARD_OVERLOAD(where, type, name, _fadd, (dest, value, pe), type *dest, type value, int pe)  \
    HALYARD_OVERLOAD(where, void, name, _add, (dest, value, pe), type *dest, type value, int pe)

/* The program may have wrapped its #include in extern "C". */
extern "C++" {
HALYARD_GENERIC_GPU_RMA(HALYARD_OVERLOAD_COPIES, _ANY)
HALYARD_GENERIC_GPU_RMA(HALYARD_OVERLOAD_ELEMENTS, _ANY)
HALYARD_GENERIC_HALF(HALYARD_OVERLOAD_COPIES, _ANY)
HALYARD_GENERIC_HALF(HALYARD_OVERLOAD_LATE_ELEMENTS, _LATE)
HALYARD_GENERIC_LONG_DOUBLE(HALYARD_OVERLOAD_COPIES, _CPU)
HALYARD_GENERIC_LONG_DOUBLE(HALYARD_OVERLOAD_ELEMENTS, _CPU)

HALYARD_GENERIC_EXTENDED_AMO(HALYARD_OVERLOAD_EXTENDED_AMO, _ANY)
HALYARD_GENERIC_STANDARD_AMO(HALYARD_OVERLOAD_STANDARD_AMO, _ANY)
HALYARD_GENERIC_BITWISE_AMO(HALYARD_OVERLOAD_BITWISE_AMO, _ANY)
HALYARD_OVERLOAD_CTX(_ANY, void, , _signal_set, (sig_addr, sig_value, pe), uint64_t *sig_addr,
                     uint64_t sig_value, int pe)
HALYARD_OVERLOAD_CTX(_ANY, void, , _signal_add, (sig_addr, sig_value, pe), uint64_t *sig_addr,
                     uint64_t sig_value, int pe)

HALYARD_GENERIC_WAIT(HALYARD_OVERLOAD_WAIT, _ANY)
HALYARD_GENERIC_WAIT(HALYARD_OVERLOAD_ARRAY_WAITS, _ANY)

HALYARD_OVERLOAD(_ANY, int, _team, _sync, (team), shmem_team_t team)
HALYARD_GENERIC_GPU_RMA(HALYARD_OVERLOAD_COLLECTIVES, _ANY)
HALYARD_GENERIC_HALF(HALYARD_OVERLOAD_COLLECTIVES, _ANY)
HALYARD_GENERIC_LONG_DOUBLE(HALYARD_OVERLOAD_COLLECTIVES, _CPU)
HALYARD_GENERIC_COMPLEX(HALYARD_OVERLOAD_ARITHMETIC, _ANY)
HALYARD_GENERIC_BITWISE_REDUCE(HALYARD_OVERLOAD_BITWISE_REDUCTIONS, _ANY)

HALYARD_GENERIC_EXTENDED_AMO(HALYARD_OVERLOAD_OLD_EXTENDED_AMO, _CPU)
HALYARD_GENERIC_STANDARD_AMO(HALYARD_OVERLOAD_OLD_STANDARD_AMO, _CPU)
/* All but long, whose shmem_swap is a C function. */
HALYARD_OVERLOAD_OLD_SWAP(_int, int, _CPU)
HALYARD_GENERIC_LONG_LONG(HALYARD_OVERLOAD_OLD_SWAP, _CPU)
HALYARD_GENERIC_UNSIGNED(HALYARD_OVERLOAD_OLD_SWAP, _CPU)
HALYARD_GENERIC_FLOATING(HALYARD_OVERLOAD_OLD_SWAP, _CPU)
}
/* clang-format on */

#endif
