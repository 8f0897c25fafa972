/*
 * The generic names of C. shmem.h includes this, and documents the routines that they stand for.
 *
 * The number of arguments tells whether a context comes first, so put parentheses round an argument
 * that has a comma of its own, such as a compound literal.
 */
#ifndef HALYARD_GENERICS_H
#define HALYARD_GENERICS_H

#include <halyard/generic_types.h>

/* clang-format off */

/* Before `more, fewer, 0`: picks `fewer` if there are that many arguments, `more` if one more. */
#define HALYARD_AFTER_2(first, second, third, chosen, ...) chosen
#define HALYARD_AFTER_3(first, ...) HALYARD_AFTER_2(__VA_ARGS__)
#define HALYARD_AFTER_4(first, ...) HALYARD_AFTER_3(__VA_ARGS__)
#define HALYARD_AFTER_5(first, ...) HALYARD_AFTER_4(__VA_ARGS__)
#define HALYARD_AFTER_6(first, ...) HALYARD_AFTER_5(__VA_ARGS__)
#define HALYARD_AFTER_7(first, ...) HALYARD_AFTER_6(__VA_ARGS__)

#define shmem_sync(...)                                                                           \
    HALYARD_AFTER_3(__VA_ARGS__, shmem_sync, shmem_sync, shmem_sync, shmem_team_sync, 0)          \
    (__VA_ARGS__)
#define shmem_signal_set(...)                                                                     \
    HALYARD_AFTER_3(__VA_ARGS__, shmem_ctx_signal_set, shmem_signal_set, 0)(__VA_ARGS__)
#define shmem_signal_add(...)                                                                     \
    HALYARD_AFTER_3(__VA_ARGS__, shmem_ctx_signal_add, shmem_signal_add, 0)(__VA_ARGS__)

#if !defined(__STDC_VERSION__) || __STDC_VERSION__ < 201112L
#define shmem_wait_until(...) HALYARD_ON(shmem_wait_until, long, __VA_ARGS__)
#else

/* Selecting on the element, not the pointer, drops const and volatile. */
#define HALYARD_CASE(name, type, op) , type: shmem##name##op
#define HALYARD_CTX_CASE(name, type, op) , type: shmem_ctx##name##op
#define HALYARD_SELECT(CASE, types, op, pointer)                                                  \
    _Generic(*(pointer) HALYARD_GENERIC##types(CASE, op))

#define HALYARD_BY_FIRST(types, op, pointer, ...)                                                 \
    HALYARD_SELECT(HALYARD_CASE, types, op, pointer)(pointer, __VA_ARGS__)
#define HALYARD_BY_VOLATILE(types, op, pointer, ...)                                              \
    HALYARD_SELECT(HALYARD_CASE, types, op, pointer)(HALYARD_UNVOLATILE(void, pointer), __VA_ARGS__)
#define HALYARD_ON_TEAM(types, op, team, pointer, ...)                                            \
    HALYARD_SELECT(HALYARD_CASE, types, op, pointer)(team, pointer, __VA_ARGS__)
#define HALYARD_ON_CTX(types, op, ctx, pointer, ...)                                              \
    HALYARD_SELECT(HALYARD_CTX_CASE, types, op, pointer)(ctx, pointer, __VA_ARGS__)

/* `count` is the number of arguments without a context. */
#define HALYARD_BY_COUNT(count, types, op, ...)                                                   \
    HALYARD_AFTER_##count(__VA_ARGS__, HALYARD_ON_CTX, HALYARD_BY_FIRST, 0)(types, op, __VA_ARGS__)

#define shmem_put(...) HALYARD_BY_COUNT(4, _RMA, _put, __VA_ARGS__)
#define shmem_put_nbi(...) HALYARD_BY_COUNT(4, _RMA, _put_nbi, __VA_ARGS__)
#define shmem_get(...) HALYARD_BY_COUNT(4, _RMA, _get, __VA_ARGS__)
#define shmem_get_nbi(...) HALYARD_BY_COUNT(4, _RMA, _get_nbi, __VA_ARGS__)
#define shmem_p(...) HALYARD_BY_COUNT(3, _RMA, _p, __VA_ARGS__)
#define shmem_g(...) HALYARD_BY_COUNT(2, _RMA, _g, __VA_ARGS__)
#define shmem_iput(...) HALYARD_BY_COUNT(6, _RMA, _iput, __VA_ARGS__)
#define shmem_iget(...) HALYARD_BY_COUNT(6, _RMA, _iget, __VA_ARGS__)
#define shmem_ibput(...) HALYARD_BY_COUNT(7, _RMA, _ibput, __VA_ARGS__)
#define shmem_ibget(...) HALYARD_BY_COUNT(7, _RMA, _ibget, __VA_ARGS__)
#define shmem_put_signal(...) HALYARD_BY_COUNT(7, _RMA, _put_signal, __VA_ARGS__)
#define shmem_put_signal_nbi(...) HALYARD_BY_COUNT(7, _RMA, _put_signal_nbi, __VA_ARGS__)

#define shmem_atomic_fetch(...) HALYARD_BY_COUNT(2, _EXTENDED_AMO, _atomic_fetch, __VA_ARGS__)
#define shmem_atomic_fetch_nbi(...) \
    HALYARD_BY_COUNT(3, _EXTENDED_AMO, _atomic_fetch_nbi, __VA_ARGS__)
#define shmem_atomic_set(...) HALYARD_BY_COUNT(3, _EXTENDED_AMO, _atomic_set, __VA_ARGS__)
#define shmem_atomic_swap(...) HALYARD_BY_COUNT(3, _EXTENDED_AMO, _atomic_swap, __VA_ARGS__)
#define shmem_atomic_swap_nbi(...) HALYARD_BY_COUNT(4, _EXTENDED_AMO, _atomic_swap_nbi, __VA_ARGS__)

#define shmem_atomic_add(...) HALYARD_BY_COUNT(3, _EXTENDED_AMO, _atomic_add, __VA_ARGS__)
#define shmem_atomic_fetch_add(...) \
    HALYARD_BY_COUNT(3, _EXTENDED_AMO, _atomic_fetch_add, __VA_ARGS__)
#define shmem_atomic_fetch_add_nbi(...) \
    HALYARD_BY_COUNT(4, _EXTENDED_AMO, _atomic_fetch_add_nbi, __VA_ARGS__)
#define shmem_atomic_inc(...) HALYARD_BY_COUNT(2, _STANDARD_AMO, _atomic_inc, __VA_ARGS__)
#define shmem_atomic_fetch_inc(...) \
    HALYARD_BY_COUNT(2, _STANDARD_AMO, _atomic_fetch_inc, __VA_ARGS__)
#define shmem_atomic_fetch_inc_nbi(...) \
    HALYARD_BY_COUNT(3, _STANDARD_AMO, _atomic_fetch_inc_nbi, __VA_ARGS__)
#define shmem_atomic_compare_swap(...) \
    HALYARD_BY_COUNT(4, _STANDARD_AMO, _atomic_compare_swap, __VA_ARGS__)
#define shmem_atomic_compare_swap_nbi(...) \
    HALYARD_BY_COUNT(5, _STANDARD_AMO, _atomic_compare_swap_nbi, __VA_ARGS__)

#define shmem_atomic_and(...) HALYARD_BY_COUNT(3, _BITWISE_AMO, _atomic_and, __VA_ARGS__)
#define shmem_atomic_fetch_and(...) \
    HALYARD_BY_COUNT(3, _BITWISE_AMO, _atomic_fetch_and, __VA_ARGS__)
#define shmem_atomic_fetch_and_nbi(...) \
    HALYARD_BY_COUNT(4, _BITWISE_AMO, _atomic_fetch_and_nbi, __VA_ARGS__)
#define shmem_atomic_or(...) HALYARD_BY_COUNT(3, _BITWISE_AMO, _atomic_or, __VA_ARGS__)
#define shmem_atomic_fetch_or(...) HALYARD_BY_COUNT(3, _BITWISE_AMO, _atomic_fetch_or, __VA_ARGS__)
#define shmem_atomic_fetch_or_nbi(...) \
    HALYARD_BY_COUNT(4, _BITWISE_AMO, _atomic_fetch_or_nbi, __VA_ARGS__)
#define shmem_atomic_xor(...) HALYARD_BY_COUNT(3, _BITWISE_AMO, _atomic_xor, __VA_ARGS__)
#define shmem_atomic_fetch_xor(...) \
    HALYARD_BY_COUNT(3, _BITWISE_AMO, _atomic_fetch_xor, __VA_ARGS__)
#define shmem_atomic_fetch_xor_nbi(...) \
    HALYARD_BY_COUNT(4, _BITWISE_AMO, _atomic_fetch_xor_nbi, __VA_ARGS__)

#define shmem_wait_until(...) HALYARD_BY_VOLATILE(_WAIT, _wait_until, __VA_ARGS__)
#define shmem_test(...) HALYARD_BY_VOLATILE(_WAIT, _test, __VA_ARGS__)
#define shmem_wait_until_all(...) HALYARD_BY_FIRST(_WAIT, _wait_until_all, __VA_ARGS__)
#define shmem_wait_until_any(...) HALYARD_BY_FIRST(_WAIT, _wait_until_any, __VA_ARGS__)
#define shmem_wait_until_some(...) HALYARD_BY_FIRST(_WAIT, _wait_until_some, __VA_ARGS__)
#define shmem_wait_until_all_vector(...) \
    HALYARD_BY_FIRST(_WAIT, _wait_until_all_vector, __VA_ARGS__)
#define shmem_wait_until_any_vector(...) \
    HALYARD_BY_FIRST(_WAIT, _wait_until_any_vector, __VA_ARGS__)
#define shmem_wait_until_some_vector(...) \
    HALYARD_BY_FIRST(_WAIT, _wait_until_some_vector, __VA_ARGS__)
#define shmem_test_all(...) HALYARD_BY_FIRST(_WAIT, _test_all, __VA_ARGS__)
#define shmem_test_any(...) HALYARD_BY_FIRST(_WAIT, _test_any, __VA_ARGS__)
#define shmem_test_some(...) HALYARD_BY_FIRST(_WAIT, _test_some, __VA_ARGS__)
#define shmem_test_all_vector(...) HALYARD_BY_FIRST(_WAIT, _test_all_vector, __VA_ARGS__)
#define shmem_test_any_vector(...) HALYARD_BY_FIRST(_WAIT, _test_any_vector, __VA_ARGS__)
#define shmem_test_some_vector(...) HALYARD_BY_FIRST(_WAIT, _test_some_vector, __VA_ARGS__)

#define shmem_broadcast(...) HALYARD_ON_TEAM(_RMA, _broadcast, __VA_ARGS__)
#define shmem_collect(...) HALYARD_ON_TEAM(_RMA, _collect, __VA_ARGS__)
#define shmem_fcollect(...) HALYARD_ON_TEAM(_RMA, _fcollect, __VA_ARGS__)
#define shmem_alltoall(...) HALYARD_ON_TEAM(_RMA, _alltoall, __VA_ARGS__)
#define shmem_alltoalls(...) HALYARD_ON_TEAM(_RMA, _alltoalls, __VA_ARGS__)
#define shmem_min_reduce(...) HALYARD_ON_TEAM(_RMA, _min_reduce, __VA_ARGS__)
#define shmem_max_reduce(...) HALYARD_ON_TEAM(_RMA, _max_reduce, __VA_ARGS__)
#define shmem_sum_reduce(...) HALYARD_ON_TEAM(_ARITHMETIC, _sum_reduce, __VA_ARGS__)
#define shmem_prod_reduce(...) HALYARD_ON_TEAM(_ARITHMETIC, _prod_reduce, __VA_ARGS__)
#define shmem_sum_inscan(...) HALYARD_ON_TEAM(_ARITHMETIC, _sum_inscan, __VA_ARGS__)
#define shmem_sum_exscan(...) HALYARD_ON_TEAM(_ARITHMETIC, _sum_exscan, __VA_ARGS__)
#define shmem_and_reduce(...) HALYARD_ON_TEAM(_BITWISE_REDUCE, _and_reduce, __VA_ARGS__)
#define shmem_or_reduce(...) HALYARD_ON_TEAM(_BITWISE_REDUCE, _or_reduce, __VA_ARGS__)
#define shmem_xor_reduce(...) HALYARD_ON_TEAM(_BITWISE_REDUCE, _xor_reduce, __VA_ARGS__)

/* Deprecated. */
#define shmem_fetch(...) HALYARD_BY_FIRST(_EXTENDED_AMO, _fetch, __VA_ARGS__)
#define shmem_set(...) HALYARD_BY_FIRST(_EXTENDED_AMO, _set, __VA_ARGS__)
#define shmem_swap(...) HALYARD_BY_FIRST(_EXTENDED_AMO, _swap, __VA_ARGS__)
#define shmem_cswap(...) HALYARD_BY_FIRST(_STANDARD_AMO, _cswap, __VA_ARGS__)
#define shmem_finc(...) HALYARD_BY_FIRST(_STANDARD_AMO, _finc, __VA_ARGS__)
#define shmem_inc(...) HALYARD_BY_FIRST(_STANDARD_AMO, _inc, __VA_ARGS__)
#define shmem_fadd(...) HALYARD_BY_FIRST(_STANDARD_AMO, _fadd, __VA_ARGS__)
#define shmem_add(...) HALYARD_BY_FIRST(_STANDARD_AMO, _add, __VA_ARGS__)

#endif
/* clang-format on */

#endif
