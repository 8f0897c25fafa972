/*
 * Names for older programs: those that OpenSHMEM 1.6 deprecates, those that earlier versions had,
 * and those that other libraries added. shmem.h includes this.
 */
#ifndef HALYARD_DEPRECATED_H
#define HALYARD_DEPRECATED_H

#include <shmem.h>

/* One size serves every collective, with headroom for algorithms that need more. */
#define SHMEM_SYNC_VALUE 0L
#define SHMEM_SYNC_SIZE 16
#define SHMEM_BARRIER_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_BCAST_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_COLLECT_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_REDUCE_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_ALLTOALL_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_ALLTOALLS_SYNC_SIZE SHMEM_SYNC_SIZE
#define SHMEM_REDUCE_MIN_WRKDATA_SIZE 16

/* NOLINTBEGIN(bugprone-reserved-identifier): the standard chose these. */
#define _SHMEM_SYNC_VALUE SHMEM_SYNC_VALUE
#define _SHMEM_BARRIER_SYNC_SIZE SHMEM_BARRIER_SYNC_SIZE
#define _SHMEM_BCAST_SYNC_SIZE SHMEM_BCAST_SYNC_SIZE
#define _SHMEM_COLLECT_SYNC_SIZE SHMEM_COLLECT_SYNC_SIZE
#define _SHMEM_REDUCE_SYNC_SIZE SHMEM_REDUCE_SYNC_SIZE
#define _SHMEM_ALLTOALL_SYNC_SIZE SHMEM_ALLTOALL_SYNC_SIZE
#define _SHMEM_ALLTOALLS_SYNC_SIZE SHMEM_ALLTOALLS_SYNC_SIZE
#define _SHMEM_REDUCE_MIN_WRKDATA_SIZE SHMEM_REDUCE_MIN_WRKDATA_SIZE
#define _SHMEM_MAJOR_VERSION SHMEM_MAJOR_VERSION
#define _SHMEM_MINOR_VERSION SHMEM_MINOR_VERSION
#define _SHMEM_MAX_NAME_LEN SHMEM_MAX_NAME_LEN
#define _SHMEM_VENDOR_STRING SHMEM_VENDOR_STRING
#define _SHMEM_CMP_EQ SHMEM_CMP_EQ
#define _SHMEM_CMP_NE SHMEM_CMP_NE
#define _SHMEM_CMP_GT SHMEM_CMP_GT
#define _SHMEM_CMP_GE SHMEM_CMP_GE
#define _SHMEM_CMP_LT SHMEM_CMP_LT
#define _SHMEM_CMP_LE SHMEM_CMP_LE

#ifdef __cplusplus
extern "C" {
#endif

/** shmem_init, but repeats do nothing and no shmem_finalize is needed. `npes` is ignored. */
HALYARD_CPU void start_pes(int npes);

/** shmem_my_pe, shmem_n_pes and shmem_global_exit. */
HALYARD_CPU int _my_pe(void);
HALYARD_CPU int _num_pes(void);
HALYARD_CPU __attribute__((__noreturn__)) void globalexit(int status);
/* NOLINTEND(bugprone-reserved-identifier) */

/** shmem_malloc, shmem_align, shmem_realloc and shmem_free. */
HALYARD_CPU void *shmalloc(size_t size);
HALYARD_CPU void *shmemalign(size_t alignment, size_t size);
HALYARD_CPU void *shrealloc(void *ptr, size_t size);
HALYARD_CPU void shfree(void *ptr);

/** These do nothing: caches are coherent. */
HALYARD_CPU void shmem_set_cache_inv(void);
HALYARD_CPU void shmem_clear_cache_inv(void);
HALYARD_CPU void shmem_set_cache_line_inv(void *dest);
HALYARD_CPU void shmem_clear_cache_line_inv(void *dest);
HALYARD_CPU void shmem_udcflush(void);
HALYARD_CPU void shmem_udcflush_line(void *dest);

/* clang-format off */

/**
 * shmem_TYPE_fetch, _set, _swap, _cswap, _finc, _inc, _fadd and _add: shmem_TYPE_atomic_fetch,
 * _set, _swap, _compare_swap, _fetch_inc, _inc, _fetch_add and _add. shmem_swap is that of long.
 * The bitwise atomics also take int, long and long long.
 */
#define HALYARD_DECLARE_OLD_EXTENDED_AMO(name, type)                                              \
    HALYARD_CPU_ROUTINE(type, name##_fetch, const type *source, int pe)                           \
    HALYARD_CPU_ROUTINE(void, name##_set, type *dest, type value, int pe)                         \
    HALYARD_CPU_ROUTINE(type, name##_swap, type *dest, type value, int pe)
#define HALYARD_DECLARE_OLD_STANDARD_AMO(name, type)                                              \
    HALYARD_CPU_ROUTINE(type, name##_cswap, type *dest, type cond, type value, int pe)            \
    HALYARD_CPU_ROUTINE(type, name##_finc, type *dest, int pe)                                    \
    HALYARD_CPU_ROUTINE(void, name##_inc, type *dest, int pe)                                     \
    HALYARD_CPU_ROUTINE(type, name##_fadd, type *dest, type value, int pe)                        \
    HALYARD_CPU_ROUTINE(void, name##_add, type *dest, type value, int pe)
#define HALYARD_OLD_ATOMIC_ROUTINES                                                               \
    HALYARD_EXTENDED_AMO_TYPES(HALYARD_DECLARE_OLD_EXTENDED_AMO)                                  \
    HALYARD_STANDARD_AMO_TYPES(HALYARD_DECLARE_OLD_STANDARD_AMO)                                  \
    HALYARD_OLD_AMO_TYPES(HALYARD_DECLARE_BITWISE_AMO)                                            \
    HALYARD_CPU_ROUTINE(long, swap, long *dest, long value, int pe)
HALYARD_OLD_ATOMIC_ROUTINES

/**
 * shmem_TYPE_wait: wait while `*ivar` equals `cmp_value`. shmem_wait and shmem_wait_until are those
 * of long. All waits and tests also take short and unsigned short.
 */
#define HALYARD_DECLARE_OLD_WAIT(name, type)                                                      \
    HALYARD_CPU_ROUTINE(void, name##_wait, type *ivar, type cmp_value)
#define HALYARD_OLD_WAIT_ROUTINES                                                                 \
    HALYARD_WAIT_TYPES(HALYARD_DECLARE_OLD_WAIT)                                                  \
    HALYARD_SHORT_TYPES(HALYARD_DECLARE_WAIT)                                                     \
    HALYARD_SHORT_TYPES(HALYARD_DECLARE_ARRAY_WAITS)                                              \
    HALYARD_CPU_ROUTINE(void, wait, long *ivar, long cmp_value)                                   \
    HALYARD_ANY_ROUTINE(void, wait_until, long *ivar, int cmp, long cmp_value)
HALYARD_OLD_WAIT_ROUTINES

/**
 * Collectives on an active set: the `PE_size` PEs from `PE_start` on, 2^`logPE_stride` apart. Only
 * they call. `pSync` is a symmetric array of SHMEM_SYNC_SIZE elements that hold SHMEM_SYNC_VALUE,
 * and do so again on return. `pWrk` is not used.
 *
 * shmem_barrier, shmem_sync, shmem_broadcastSIZE, shmem_collectSIZE, shmem_fcollectSIZE,
 * shmem_alltoallSIZE, shmem_alltoallsSIZE and shmem_TYPE_OP_to_all act as their team forms do, but
 * a broadcast leaves the root's `dest` alone. `PE_root` counts within the set.
 *
 * The bitwise team reductions also take short, int, long and long long.
 */
#define HALYARD_ACTIVE_SET int PE_start, int logPE_stride, int PE_size
#define HALYARD_DECLARE_OLD_EXCHANGES(bits, bytes)                                                \
    HALYARD_CPU_ROUTINE(void, broadcast##bits, void *dest, const void *source, size_t nelems,     \
                        int PE_root, HALYARD_ACTIVE_SET, long *pSync)                             \
    HALYARD_CPU_ROUTINE(void, collect##bits, void *dest, const void *source, size_t nelems,       \
                        HALYARD_ACTIVE_SET, long *pSync)                                          \
    HALYARD_CPU_ROUTINE(void, fcollect##bits, void *dest, const void *source, size_t nelems,      \
                        HALYARD_ACTIVE_SET, long *pSync)                                          \
    HALYARD_CPU_ROUTINE(void, alltoall##bits, void *dest, const void *source, size_t nelems,      \
                        HALYARD_ACTIVE_SET, long *pSync)                                          \
    HALYARD_CPU_ROUTINE(void, alltoalls##bits, void *dest, const void *source, ptrdiff_t dst,     \
                        ptrdiff_t sst, size_t nelems, HALYARD_ACTIVE_SET, long *pSync)
#define HALYARD_TO_ALL_PARAMETERS(type)                                                           \
    type *dest, const type *source, int nreduce, HALYARD_ACTIVE_SET, type *pWrk, long *pSync
#define HALYARD_DECLARE_ARITHMETIC_TO_ALL(name, type)                                             \
    HALYARD_CPU_ROUTINE(void, name##_sum_to_all, HALYARD_TO_ALL_PARAMETERS(type))                 \
    HALYARD_CPU_ROUTINE(void, name##_prod_to_all, HALYARD_TO_ALL_PARAMETERS(type))
#define HALYARD_DECLARE_EXTREMES_TO_ALL(name, type)                                               \
    HALYARD_CPU_ROUTINE(void, name##_min_to_all, HALYARD_TO_ALL_PARAMETERS(type))                 \
    HALYARD_CPU_ROUTINE(void, name##_max_to_all, HALYARD_TO_ALL_PARAMETERS(type))
#define HALYARD_DECLARE_BITWISE_TO_ALL(name, type)                                                \
    HALYARD_CPU_ROUTINE(void, name##_and_to_all, HALYARD_TO_ALL_PARAMETERS(type))                 \
    HALYARD_CPU_ROUTINE(void, name##_or_to_all, HALYARD_TO_ALL_PARAMETERS(type))                  \
    HALYARD_CPU_ROUTINE(void, name##_xor_to_all, HALYARD_TO_ALL_PARAMETERS(type))
#define HALYARD_OLD_COLLECTIVE_ROUTINES                                                           \
    HALYARD_CPU_ROUTINE(void, barrier, HALYARD_ACTIVE_SET, long *pSync)                           \
    HALYARD_CPU_ROUTINE(void, sync, HALYARD_ACTIVE_SET, long *pSync)                              \
    HALYARD_ACTIVE_SET_SIZES(HALYARD_DECLARE_OLD_EXCHANGES)                                       \
    HALYARD_OLD_REAL_TYPES(HALYARD_DECLARE_ARITHMETIC_TO_ALL)                                     \
    HALYARD_COMPLEX_TYPES(HALYARD_DECLARE_ARITHMETIC_TO_ALL)                                      \
    HALYARD_OLD_REAL_TYPES(HALYARD_DECLARE_EXTREMES_TO_ALL)                                       \
    HALYARD_OLD_INTEGER_TYPES(HALYARD_DECLARE_BITWISE_TO_ALL)                                     \
    HALYARD_OLD_INTEGER_TYPES(HALYARD_DECLARE_BITWISE_REDUCTIONS)
HALYARD_OLD_COLLECTIVE_ROUTINES

/* clang-format on */

#ifdef __cplusplus
}
#else
/*
 * Declaring these as functions would break the many programs with variables of the same names. In
 * C++ even macros would, through members, so there only mpp/shmem.h declares them.
 */
#define my_pe(...) _my_pe(__VA_ARGS__)
#define num_pes(...) _num_pes(__VA_ARGS__)
#endif

#include <halyard/volatile.h>

#endif
