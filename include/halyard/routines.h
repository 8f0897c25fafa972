/*
 * The bodies of the typed routines, written once for CPUs, streams and kernels. Not an API.
 *
 * They hold no logic. The file that expands them supplies:
 *   FORM(result, name, (parameters), statements...)  defines each variant of one routine;
 *   HALYARD_CALL(core, arguments...)                 calls that kind of caller's untyped core;
 *   HALYARD_PLAIN_CALL(core, arguments...)           the same for cores that take no context;
 *   HALYARD_DEFINITION(name)                         what stands before a standard routine.
 */
#ifndef HALYARD_ROUTINES_H
#define HALYARD_ROUTINES_H

#include <halyard/operations.h>

#define HALYARD_UNWRAP(...) __VA_ARGS__

/* clang-format off */

/* The forms of the standard's names: shmem_NAME alone, and with shmem_ctx_NAME beside it. */
#define HALYARD_DEFINE_PLAIN(result, name, parameters, ...)                                       \
    HALYARD_DEFINITION(shmem_##name) result (shmem_##name) parameters { __VA_ARGS__; }
#define HALYARD_DEFINE_WITH_CTX(result, name, parameters, ...)                                    \
    HALYARD_DEFINE_PLAIN(result, name, parameters,                                                \
                         shmem_ctx_t ctx = SHMEM_CTX_DEFAULT; __VA_ARGS__)                        \
    HALYARD_DEFINE_PLAIN(result, ctx_##name, (shmem_ctx_t ctx, HALYARD_UNWRAP parameters),        \
                         __VA_ARGS__)

#define HALYARD_DEFINE_TRANSFER(FORM, name, core, type, size)                                     \
    FORM(void, name, (type *dest, const type *source, size_t nelems, int pe),                     \
         HALYARD_CALL(core, dest, source, halyard_bytes(nelems, size), pe))
#define HALYARD_DEFINE_PUT_SIGNAL(FORM, name, type, size)                                         \
    FORM(void, name, (type *dest, const type *source, size_t nelems, uint64_t *sig_addr,          \
                      uint64_t signal, int sig_op, int pe),                                       \
         HALYARD_CALL(put_signal, dest, source, halyard_bytes(nelems, size), sig_addr, signal,    \
                      sig_op, pe))
#define HALYARD_DEFINE_TRANSFERS(FORM, put_name, get_name, type, size)                            \
    HALYARD_DEFINE_TRANSFER(FORM, put_name, put, type, size)                                      \
    HALYARD_DEFINE_TRANSFER(FORM, put_name##_nbi, put, type, size)                                \
    HALYARD_DEFINE_TRANSFER(FORM, get_name, get, type, size)                                      \
    HALYARD_DEFINE_TRANSFER(FORM, get_name##_nbi, get, type, size)                                \
    HALYARD_DEFINE_PUT_SIGNAL(FORM, put_name##_signal, type, size)                                \
    HALYARD_DEFINE_PUT_SIGNAL(FORM, put_name##_signal_nbi, type, size)

#define HALYARD_DEFINE_RMA(name, type)                                                            \
    HALYARD_DEFINE_TRANSFERS(HALYARD_DEFINE_WITH_CTX, name##_put, name##_get, type, sizeof(type)) \
    HALYARD_DEFINE_WITH_CTX(void, name##_p, (type *dest, type value, int pe),                     \
        HALYARD_CALL(put_element, dest, &value, sizeof(type), pe))                                \
    HALYARD_DEFINE_WITH_CTX(type, name##_g, (const type *source, int pe),                         \
        type value; HALYARD_CALL(get_element, &value, source, sizeof(type), pe); return value)
#define HALYARD_DEFINE_SIZED_RMA(name, size)                                                      \
    HALYARD_DEFINE_TRANSFERS(HALYARD_DEFINE_WITH_CTX, put##name, get##name, void, size)

/* `operand` and `compare` are expressions of the parameters. */
#define HALYARD_ATOMIC(type, op, target, operand, compare, fetched)                               \
    const type operands[2] = {operand, compare};                                                  \
    HALYARD_CALL(atomic, op, target, sizeof(type), &operands[0], &operands[1], fetched, pe)
#define HALYARD_DEFINE_FETCHING(name, type, op, target, operand, compare, ...)                    \
    HALYARD_DEFINE_WITH_CTX(type, name, (__VA_ARGS__, int pe),                                    \
        type old; HALYARD_ATOMIC(type, op, target, operand, compare, &old); return old)           \
    HALYARD_DEFINE_WITH_CTX(void, name##_nbi, (type *fetch, __VA_ARGS__, int pe),                 \
        HALYARD_ATOMIC(type, op, target, operand, compare, fetch))
#define HALYARD_DEFINE_UPDATE(name, fetch_name, type, op)                                         \
    HALYARD_DEFINE_WITH_CTX(void, name, (type *dest, type value, int pe),                         \
        HALYARD_ATOMIC(type, op, dest, value, 0, NULL))                                           \
    HALYARD_DEFINE_FETCHING(fetch_name, type, op, dest, value, 0, type *dest, type value)

#define HALYARD_DEFINE_EXTENDED_AMO(name, type)                                                   \
    HALYARD_DEFINE_FETCHING(name##_atomic_fetch, type, HALYARD_ATOMIC_FETCH, source, 0, 0,        \
                            const type *source)                                                   \
    HALYARD_DEFINE_UPDATE(name##_atomic_set, name##_atomic_swap, type, HALYARD_ATOMIC_SET)
#define HALYARD_DEFINE_STANDARD_AMO(name, type)                                                   \
    HALYARD_DEFINE_UPDATE(name##_atomic_add, name##_atomic_fetch_add, type, HALYARD_ATOMIC_ADD)   \
    HALYARD_DEFINE_WITH_CTX(void, name##_atomic_inc, (type *dest, int pe),                        \
        HALYARD_ATOMIC(type, HALYARD_ATOMIC_ADD, dest, 1, 0, NULL))                               \
    HALYARD_DEFINE_FETCHING(name##_atomic_fetch_inc, type, HALYARD_ATOMIC_ADD, dest, 1, 0,        \
                            type *dest)                                                           \
    HALYARD_DEFINE_FETCHING(name##_atomic_compare_swap, type, HALYARD_ATOMIC_COMPARE_SWAP, dest,  \
                            value, cond, type *dest, type cond, type value)
#define HALYARD_DEFINE_BITWISE_AMO(name, type)                                                    \
    HALYARD_DEFINE_UPDATE(name##_atomic_and, name##_atomic_fetch_and, type, HALYARD_ATOMIC_AND)   \
    HALYARD_DEFINE_UPDATE(name##_atomic_or, name##_atomic_fetch_or, type, HALYARD_ATOMIC_OR)      \
    HALYARD_DEFINE_UPDATE(name##_atomic_xor, name##_atomic_fetch_xor, type, HALYARD_ATOMIC_XOR)

#define HALYARD_DEFINE_WAIT_UNTIL(name, type)                                                     \
    HALYARD_DEFINE_PLAIN(void, name, (type *ivar, int cmp, type cmp_value),                       \
        HALYARD_PLAIN_CALL(wait_until, ivar, cmp, (uint64_t)cmp_value, HALYARD_ELEMENT(type)))
#define HALYARD_DEFINE_WAIT(name, type)                                                           \
    HALYARD_DEFINE_WAIT_UNTIL(name##_wait_until, type)                                            \
    HALYARD_DEFINE_PLAIN(int, name##_test, (type *ivar, int cmp, type cmp_value),                 \
        return HALYARD_PLAIN_CALL(test, ivar, cmp, (uint64_t)cmp_value, HALYARD_ELEMENT(type)))

#define HALYARD_DEFINE_SIGNAL_UPDATE(name, sig_op)                                                \
    HALYARD_DEFINE_WITH_CTX(void, name, (uint64_t *sig_addr, uint64_t signal, int pe),            \
        HALYARD_CALL(put_signal, NULL, NULL, 0, sig_addr, signal, sig_op, pe))
#define HALYARD_DEFINE_SIGNALS                                                                    \
    HALYARD_DEFINE_SIGNAL_UPDATE(signal_set, SHMEM_SIGNAL_SET)                                    \
    HALYARD_DEFINE_SIGNAL_UPDATE(signal_add, SHMEM_SIGNAL_ADD)                                    \
    HALYARD_DEFINE_PLAIN(uint64_t, signal_wait_until,                                             \
        (uint64_t *sig_addr, int cmp, uint64_t cmp_value),                                        \
        return HALYARD_PLAIN_CALL(wait_until, sig_addr, cmp, cmp_value, sizeof(uint64_t)))        \
    HALYARD_DEFINE_PLAIN(uint64_t, signal_fetch, (const uint64_t *sig_addr),                      \
        return HALYARD_PLAIN_CALL(wait_until, sig_addr, SHMEM_CMP_GE, 0, sizeof(uint64_t)))

#define HALYARD_DEFINE_SUM(FORM, name, type)                                                      \
    FORM(int, name, (HALYARD_REDUCE_PARAMETERS(type)),                                            \
         HALYARD_PLAIN_CALL(sum_reduce, team, dest, source, nreduce, HALYARD_ELEMENT(type));      \
         return 0)

/* clang-format on */

#endif
