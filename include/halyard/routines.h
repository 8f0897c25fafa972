/*
 * The typed routines, written once for CPUs, streams and kernels. Not an API.
 *
 * They hold no logic. Whoever expands them has first defined:
 *   HALYARD_ROUTINE(result, name, (parameters), statements...)  makes each variant of a routine;
 *   HALYARD_PLAIN_ROUTINE(the same)          for a routine that has no context form;
 *   HALYARD_RETURNING(...)                   keeps or drops routines that return what they read;
 *   HALYARD_CALL(core, arguments...)         calls that kind of caller's untyped core;
 *   HALYARD_PLAIN_CALL(core, arguments...)   the same for cores that take no context.
 * The statements also need halyard/operations.h. Those of a routine that streams have begin with
 * HALYARD_ARGUMENTS(its parameters' names), which is nothing unless a wrapper needs them.
 */
#ifndef HALYARD_ROUTINES_H
#define HALYARD_ROUTINES_H

#include <halyard/types.h>

#define HALYARD_UNWRAP(...) __VA_ARGS__
#define HALYARD_ARGUMENTS(...)

/* clang-format off */

/* Makes NAME and ctx_NAME with `PLAIN`. */
#define HALYARD_WITH_AND_WITHOUT_CTX(PLAIN, result, name, parameters, ...)                         \
    PLAIN(result, name, parameters, shmem_ctx_t ctx = SHMEM_CTX_DEFAULT; __VA_ARGS__)              \
    PLAIN(result, ctx_##name, (shmem_ctx_t ctx, HALYARD_UNWRAP parameters), __VA_ARGS__)

/* ---- Puts and gets ---- */

#define HALYARD_DEFINE_TRANSFER(name, core, type, size)                                            \
    HALYARD_ROUTINE(void, name, (type *dest, const type *source, size_t nelems, int pe),           \
        HALYARD_ARGUMENTS(dest, source, nelems, pe)                                                \
        HALYARD_CALL(core, dest, source, halyard_bytes(nelems, size), pe))
#define HALYARD_DEFINE_PUT_SIGNAL(name, core, type, size)                                          \
    HALYARD_ROUTINE(void, name, (type *dest, const type *source, size_t nelems,                    \
                                 uint64_t *sig_addr, uint64_t signal, int sig_op, int pe),         \
        HALYARD_ARGUMENTS(dest, source, nelems, sig_addr, signal, sig_op, pe)                      \
        HALYARD_CALL(core, dest, source, halyard_bytes(nelems, size), sig_addr, signal,            \
                     sig_op, pe))
#define HALYARD_DEFINE_TRANSFERS(put_name, get_name, type, size)                                   \
    HALYARD_DEFINE_TRANSFER(put_name, put, type, size)                                             \
    HALYARD_DEFINE_TRANSFER(put_name##_nbi, put_nbi, type, size)                                   \
    HALYARD_DEFINE_TRANSFER(get_name, get, type, size)                                             \
    HALYARD_DEFINE_TRANSFER(get_name##_nbi, get_nbi, type, size)                                   \
    HALYARD_DEFINE_PUT_SIGNAL(put_name##_signal, put_signal, type, size)                           \
    HALYARD_DEFINE_PUT_SIGNAL(put_name##_signal_nbi, put_signal_nbi, type, size)

#define HALYARD_DEFINE_STRIDED(name, core, type, size, bsize, nblocks, counts, ...)                \
    HALYARD_ROUTINE(void, name,                                                                    \
        (type *dest, const type *source, ptrdiff_t dst, ptrdiff_t sst, __VA_ARGS__, int pe),       \
        HALYARD_ARGUMENTS(dest, source, dst, sst, HALYARD_UNWRAP counts, pe)                       \
        const halyard_strides_t strides =                                                          \
            HALYARD_PLAIN_CALL(strides, dst, sst, bsize, nblocks, size);                           \
        HALYARD_CALL(core, dest, source, &strides, pe))
#define HALYARD_DEFINE_STRIDED_PAIR(name, block_name, core, type, size)                            \
    HALYARD_DEFINE_STRIDED(name, core, type, size, 1, nelems, (nelems), size_t nelems)             \
    HALYARD_DEFINE_STRIDED(block_name, core, type, size, bsize, nblocks, (bsize, nblocks),         \
                           size_t bsize, size_t nblocks)

#define HALYARD_DEFINE_COPIES(name, type)                                                          \
    HALYARD_DEFINE_TRANSFERS(name##_put, name##_get, type, HALYARD_SIZE(type))                     \
    HALYARD_DEFINE_STRIDED_PAIR(name##_iput, name##_ibput, put_strided, type, HALYARD_SIZE(type))  \
    HALYARD_DEFINE_STRIDED_PAIR(name##_iget, name##_ibget, get_strided, type, HALYARD_SIZE(type))
#define HALYARD_DEFINE_SIZED_TRANSFERS(name, size)                                                 \
    HALYARD_DEFINE_TRANSFERS(put##name, get##name, void, size)
#define HALYARD_DEFINE_SIZED_STRIDED(name, size)                                                   \
    HALYARD_DEFINE_STRIDED_PAIR(iput##name, ibput##name, put_strided, void, size)                  \
    HALYARD_DEFINE_STRIDED_PAIR(iget##name, ibget##name, get_strided, void, size)

#define HALYARD_DEFINE_ELEMENTS(name, type)                                                        \
    HALYARD_ROUTINE(void, name##_p, (type *dest, type value, int pe),                              \
        HALYARD_ARGUMENTS(dest, value, pe)                                                         \
        HALYARD_CALL(put_element, dest, &value, sizeof(type), pe))                                 \
    HALYARD_RETURNING(HALYARD_ROUTINE(type, name##_g, (const type *source, int pe),                \
        type value; HALYARD_CALL(get_element, &value, source, sizeof(type), pe); return value))

#define HALYARD_COPY_FAMILY                                                                        \
    HALYARD_GPU_RMA_TYPES(HALYARD_DEFINE_COPIES)                                                   \
    HALYARD_HALF_TYPES(HALYARD_DEFINE_COPIES)                                                      \
    HALYARD_RMA_SIZES(HALYARD_DEFINE_SIZED_TRANSFERS)                                              \
    HALYARD_STRIDED_SIZES(HALYARD_DEFINE_SIZED_STRIDED)

/* ---- Atomics and signals ---- */

/* `operand` and `compare` are expressions of the parameters. */
#define HALYARD_ATOMIC_BY(core, type, op, target, operand, compare, fetched)                       \
    const type operands[2] = {operand, compare};                                                   \
    HALYARD_CALL(core, op, target, sizeof(type), &operands[0], &operands[1], fetched, pe)
#define HALYARD_ATOMIC(...) HALYARD_ATOMIC_BY(atomic, __VA_ARGS__)
#define HALYARD_DEFINE_FETCHING(name, type, op, target, operand, compare, names, ...)              \
    HALYARD_RETURNING(HALYARD_ROUTINE(type, name, (__VA_ARGS__, int pe),                           \
        type old; HALYARD_ATOMIC(type, op, target, operand, compare, &old); return old))           \
    HALYARD_ROUTINE(void, name##_nbi, (type *fetch, __VA_ARGS__, int pe),                          \
        HALYARD_ARGUMENTS(fetch, HALYARD_UNWRAP names, pe)                                         \
        HALYARD_ATOMIC_BY(atomic_nbi, type, op, target, operand, compare, fetch))
#define HALYARD_DEFINE_UPDATE(name, fetch_name, type, op)                                          \
    HALYARD_ROUTINE(void, name, (type *dest, type value, int pe),                                  \
        HALYARD_ARGUMENTS(dest, value, pe)                                                         \
        HALYARD_ATOMIC(type, op, dest, value, 0, NULL))                                            \
    HALYARD_DEFINE_FETCHING(fetch_name, type, op, dest, value, 0, (dest, value), type *dest,       \
                            type value)

#define HALYARD_DEFINE_EXTENDED_AMO(name, type)                                                    \
    HALYARD_DEFINE_FETCHING(name##_atomic_fetch, type, HALYARD_ATOMIC_FETCH, source, 0, 0,         \
                            (source), const type *source)                                          \
    HALYARD_DEFINE_UPDATE(name##_atomic_set, name##_atomic_swap, type, HALYARD_ATOMIC_SET)
#define HALYARD_DEFINE_STANDARD_AMO(name, type)                                                    \
    HALYARD_DEFINE_UPDATE(name##_atomic_add, name##_atomic_fetch_add, type, HALYARD_ATOMIC_ADD)    \
    HALYARD_ROUTINE(void, name##_atomic_inc, (type *dest, int pe),                                 \
        HALYARD_ARGUMENTS(dest, pe)                                                                \
        HALYARD_ATOMIC(type, HALYARD_ATOMIC_ADD, dest, 1, 0, NULL))                                \
    HALYARD_DEFINE_FETCHING(name##_atomic_fetch_inc, type, HALYARD_ATOMIC_ADD, dest, 1, 0,         \
                            (dest), type *dest)                                                    \
    HALYARD_DEFINE_FETCHING(name##_atomic_compare_swap, type, HALYARD_ATOMIC_COMPARE_SWAP, dest,   \
                            value, cond, (dest, cond, value), type *dest, type cond, type value)
#define HALYARD_DEFINE_FLOATING_AMO(name, type)                                                    \
    HALYARD_DEFINE_UPDATE(name##_atomic_add, name##_atomic_fetch_add, type,                        \
                          HALYARD_ATOMIC_ADD_FLOATING)
#define HALYARD_DEFINE_BITWISE_AMO(name, type)                                                     \
    HALYARD_DEFINE_UPDATE(name##_atomic_and, name##_atomic_fetch_and, type, HALYARD_ATOMIC_AND)    \
    HALYARD_DEFINE_UPDATE(name##_atomic_or, name##_atomic_fetch_or, type, HALYARD_ATOMIC_OR)       \
    HALYARD_DEFINE_UPDATE(name##_atomic_xor, name##_atomic_fetch_xor, type, HALYARD_ATOMIC_XOR)
#define HALYARD_DEFINE_SIGNAL_UPDATE(name, sig_op)                                                 \
    HALYARD_ROUTINE(void, name, (uint64_t *sig_addr, uint64_t signal, int pe),                     \
        HALYARD_ARGUMENTS(sig_addr, signal, pe)                                                    \
        HALYARD_CALL(put_signal, NULL, NULL, 0, sig_addr, signal, sig_op, pe))

#define HALYARD_ATOMIC_FAMILY                                                                      \
    HALYARD_EXTENDED_AMO_TYPES(HALYARD_DEFINE_EXTENDED_AMO)                                        \
    HALYARD_STANDARD_AMO_TYPES(HALYARD_DEFINE_STANDARD_AMO)                                        \
    HALYARD_FLOATING_AMO_TYPES(HALYARD_DEFINE_FLOATING_AMO)                                        \
    HALYARD_BITWISE_AMO_TYPES(HALYARD_DEFINE_BITWISE_AMO)                                          \
    HALYARD_OLD_AMO_TYPES(HALYARD_DEFINE_BITWISE_AMO)                                              \
    HALYARD_DEFINE_SIGNAL_UPDATE(signal_set, SHMEM_SIGNAL_SET)                                     \
    HALYARD_DEFINE_SIGNAL_UPDATE(signal_add, SHMEM_SIGNAL_ADD)

/* ---- Waits and tests ---- */

#define HALYARD_DEFINE_WAIT_UNTIL(name, type)                                                      \
    HALYARD_PLAIN_ROUTINE(void, name, (type *ivar, int cmp, type cmp_value),                       \
        HALYARD_ARGUMENTS(ivar, cmp, cmp_value)                                                    \
        HALYARD_PLAIN_CALL(wait_until, ivar, cmp, (uint64_t)cmp_value, HALYARD_ELEMENT(type)))

/* `values` is the last parameter, and `wanted` the last three fields of a halyard_array_wait_t. */
#define HALYARD_ARRAY_WAIT(type, waits, wanted)                                                    \
    const halyard_array_wait_t array_wait = {waits, ivars, nelems, HALYARD_ELEMENT(type), status,  \
                                             cmp, HALYARD_UNWRAP wanted}
#define HALYARD_DEFINE_ARRAY_FORM(result, name, verb, type, waits, values_type, values, wanted)    \
    HALYARD_PLAIN_ROUTINE(result, name,                                                            \
        (type *ivars, size_t nelems, const int *status, int cmp, values_type values),              \
        HALYARD_ARGUMENTS(ivars, nelems, status, cmp, values)                                      \
        HALYARD_ARRAY_WAIT(type, waits, wanted); verb)
#define HALYARD_DEFINE_SEARCHES(verb, suffix, type, waits, values_type, values, wanted)            \
    HALYARD_DEFINE_ARRAY_FORM(size_t, verb##_any##suffix,                                          \
        return HALYARD_PLAIN_CALL(wait_array_any, &array_wait),                                    \
        type, waits, values_type, values, wanted)                                                  \
    HALYARD_PLAIN_ROUTINE(size_t, verb##_some##suffix,                                             \
        (type *ivars, size_t nelems, size_t *indices, const int *status, int cmp,                  \
         values_type values),                                                                      \
        HALYARD_ARRAY_WAIT(type, waits, wanted);                                                   \
        return HALYARD_PLAIN_CALL(wait_array_some, &array_wait, indices))
#define HALYARD_DEFINE_ARRAY_FORMS(wait, test, suffix, type, ...)                                  \
    HALYARD_DEFINE_ARRAY_FORM(void, wait##_all##suffix,                                            \
        HALYARD_PLAIN_CALL(wait_array_all, &array_wait), type, true, __VA_ARGS__)                  \
    HALYARD_RETURNING(                                                                             \
        HALYARD_DEFINE_ARRAY_FORM(int, test##_all##suffix,                                         \
            return HALYARD_PLAIN_CALL(wait_array_all, &array_wait), type, false, __VA_ARGS__)      \
        HALYARD_DEFINE_SEARCHES(wait, suffix, type, true, __VA_ARGS__)                             \
        HALYARD_DEFINE_SEARCHES(test, suffix, type, false, __VA_ARGS__))

#define HALYARD_DEFINE_WAITS(name, type)                                                           \
    HALYARD_DEFINE_WAIT_UNTIL(name##_wait_until, type)                                             \
    HALYARD_RETURNING(HALYARD_PLAIN_ROUTINE(int, name##_test,                                      \
        (type *ivar, int cmp, type cmp_value),                                                     \
        return HALYARD_PLAIN_CALL(test, ivar, cmp, (uint64_t)cmp_value, HALYARD_ELEMENT(type))))   \
    HALYARD_DEFINE_ARRAY_FORMS(name##_wait_until, name##_test, , type, type, cmp_value,            \
                               (false, (uint64_t)cmp_value, NULL))                                 \
    HALYARD_DEFINE_ARRAY_FORMS(name##_wait_until, name##_test, _vector, type, const type *,        \
                               cmp_values, (true, 0, cmp_values))

#define HALYARD_WAIT_FAMILY                                                                        \
    HALYARD_WAIT_TYPES(HALYARD_DEFINE_WAITS)                                                       \
    HALYARD_RETURNING(                                                                             \
        HALYARD_PLAIN_ROUTINE(uint64_t, signal_wait_until,                                         \
            (uint64_t *sig_addr, int cmp, uint64_t cmp_value),                                     \
            return HALYARD_PLAIN_CALL(wait_until, sig_addr, cmp, cmp_value, sizeof(uint64_t)))     \
        HALYARD_PLAIN_ROUTINE(uint64_t, signal_fetch, (const uint64_t *sig_addr),                  \
            return HALYARD_PLAIN_CALL(wait_until, sig_addr, SHMEM_CMP_GE, 0, sizeof(uint64_t))))

/* ---- Collectives ---- */

#define HALYARD_DEFINE_TEAM_BARRIER(name)                                                          \
    HALYARD_PLAIN_ROUTINE(int, name, (shmem_team_t team),                                          \
        HALYARD_PLAIN_CALL(barrier, team); return 0)
#define HALYARD_BARRIER_FAMILY                                                                     \
    HALYARD_PLAIN_ROUTINE(void, barrier_all, (void), HALYARD_PLAIN_CALL(barrier, SHMEM_TEAM_WORLD))\
    HALYARD_PLAIN_ROUTINE(void, sync_all, (void), HALYARD_PLAIN_CALL(barrier, SHMEM_TEAM_WORLD))   \
    HALYARD_DEFINE_TEAM_BARRIER(team_sync)

#define HALYARD_DEFINE_COLLECTIVE(name, type, parameters, names, core, ...)                        \
    HALYARD_PLAIN_ROUTINE(int, name,                                                               \
        (shmem_team_t team, type *dest, const type *source, HALYARD_UNWRAP parameters),            \
        HALYARD_ARGUMENTS(team, dest, source, HALYARD_UNWRAP names)                                \
        HALYARD_PLAIN_CALL(core, HALYARD_PLAIN_CALL(team_of, team), dest, source, __VA_ARGS__);    \
        return 0)

#define HALYARD_DEFINE_EXCHANGES(prefix, suffix, type, size)                                       \
    HALYARD_DEFINE_COLLECTIVE(prefix##broadcast##suffix, type, (size_t nelems, int PE_root),       \
                              (nelems, PE_root), broadcast, halyard_bytes(nelems, size), PE_root)  \
    HALYARD_DEFINE_COLLECTIVE(prefix##collect##suffix, type, (size_t nelems), (nelems),            \
                              collect, halyard_bytes(nelems, size))                                \
    HALYARD_DEFINE_COLLECTIVE(prefix##fcollect##suffix, type, (size_t nelems), (nelems),           \
                              fcollect, halyard_bytes(nelems, size))                               \
    HALYARD_DEFINE_COLLECTIVE(prefix##alltoall##suffix, type, (size_t nelems), (nelems),           \
                              alltoall, 1, 1, nelems, size)                                        \
    HALYARD_DEFINE_COLLECTIVE(prefix##alltoalls##suffix, type,                                     \
                              (ptrdiff_t dst, ptrdiff_t sst, size_t nelems), (dst, sst, nelems),   \
                              alltoall, dst, sst, nelems, size)
#define HALYARD_DEFINE_TYPED_EXCHANGES(name, type)                                                 \
    HALYARD_DEFINE_EXCHANGES(name##_, , type, HALYARD_SIZE(type))

#define HALYARD_DEFINE_REDUCTION(name, reduction, type)                                            \
    HALYARD_DEFINE_COLLECTIVE(name, type, (size_t nreduce), (nreduce), reduce, nreduce,            \
                              HALYARD_COMBINING(reduction, type))
#define HALYARD_DEFINE_ARITHMETIC(name, type)                                                      \
    HALYARD_DEFINE_REDUCTION(name##_sum_reduce, HALYARD_SUM, type)                                 \
    HALYARD_DEFINE_REDUCTION(name##_prod_reduce, HALYARD_PROD, type)                               \
    HALYARD_DEFINE_REDUCTION(name##_sum_inscan, HALYARD_SUM_INSCAN, type)                          \
    HALYARD_DEFINE_REDUCTION(name##_sum_exscan, HALYARD_SUM_EXSCAN, type)
#define HALYARD_DEFINE_EXTREMES(name, type)                                                        \
    HALYARD_DEFINE_REDUCTION(name##_min_reduce, HALYARD_MIN, type)                                 \
    HALYARD_DEFINE_REDUCTION(name##_max_reduce, HALYARD_MAX, type)
#define HALYARD_DEFINE_BITWISE_REDUCTIONS(name, type)                                              \
    HALYARD_DEFINE_REDUCTION(name##_and_reduce, HALYARD_AND, type)                                 \
    HALYARD_DEFINE_REDUCTION(name##_or_reduce, HALYARD_OR, type)                                   \
    HALYARD_DEFINE_REDUCTION(name##_xor_reduce, HALYARD_XOR, type)

#define HALYARD_COLLECTIVES_OF(TYPES)                                                              \
    TYPES(HALYARD_DEFINE_TYPED_EXCHANGES)                                                          \
    TYPES(HALYARD_DEFINE_ARITHMETIC)                                                               \
    TYPES(HALYARD_DEFINE_EXTREMES)
#define HALYARD_COLLECTIVE_FAMILY                                                                  \
    HALYARD_COLLECTIVES_OF(HALYARD_GPU_RMA_TYPES)                                                  \
    HALYARD_COLLECTIVES_OF(HALYARD_HALF_TYPES)                                                     \
    HALYARD_DEFINE_EXCHANGES(, mem, void, 1)                                                       \
    HALYARD_COMPLEX_TYPES(HALYARD_DEFINE_ARITHMETIC)                                               \
    HALYARD_BITWISE_REDUCE_TYPES(HALYARD_DEFINE_BITWISE_REDUCTIONS)                                \
    HALYARD_OLD_INTEGER_TYPES(HALYARD_DEFINE_BITWISE_REDUCTIONS)

/* ---- Reduce-scatters, whose names start with shmemx_ ---- */

#define HALYARD_DEFINE_REDUCE_SCATTER(name, reduction, type)                                       \
    HALYARD_DEFINE_COLLECTIVE(name##_reducescatter, type, (size_t nelems), (nelems),               \
                              reduce_scatter, nelems, HALYARD_COMBINING(reduction, type))
#define HALYARD_DEFINE_SCATTERED_ARITHMETIC(name, type)                                            \
    HALYARD_DEFINE_REDUCE_SCATTER(name##_sum, HALYARD_SUM, type)                                   \
    HALYARD_DEFINE_REDUCE_SCATTER(name##_prod, HALYARD_PROD, type)
#define HALYARD_DEFINE_SCATTERED_REALS(name, type)                                                 \
    HALYARD_DEFINE_SCATTERED_ARITHMETIC(name, type)                                                \
    HALYARD_DEFINE_REDUCE_SCATTER(name##_min, HALYARD_MIN, type)                                   \
    HALYARD_DEFINE_REDUCE_SCATTER(name##_max, HALYARD_MAX, type)
#define HALYARD_DEFINE_SCATTERED_BITS(name, type)                                                  \
    HALYARD_DEFINE_REDUCE_SCATTER(name##_and, HALYARD_AND, type)                                   \
    HALYARD_DEFINE_REDUCE_SCATTER(name##_or, HALYARD_OR, type)                                     \
    HALYARD_DEFINE_REDUCE_SCATTER(name##_xor, HALYARD_XOR, type)

#define HALYARD_REDUCE_SCATTER_FAMILY                                                              \
    HALYARD_GPU_RMA_TYPES(HALYARD_DEFINE_SCATTERED_REALS)                                          \
    HALYARD_HALF_TYPES(HALYARD_DEFINE_SCATTERED_REALS)                                             \
    HALYARD_COMPLEX_TYPES(HALYARD_DEFINE_SCATTERED_ARITHMETIC)                                     \
    HALYARD_BITWISE_REDUCE_TYPES(HALYARD_DEFINE_SCATTERED_BITS)                                    \
    HALYARD_OLD_INTEGER_TYPES(HALYARD_DEFINE_SCATTERED_BITS)

/* ---- The families that warps and blocks have, and those that streams have ---- */

#define HALYARD_GROUP_FAMILIES                                                                     \
    HALYARD_BARRIER_FAMILY HALYARD_COPY_FAMILY HALYARD_COLLECTIVE_FAMILY                           \
    HALYARD_REDUCE_SCATTER_FAMILY
#define HALYARD_STREAM_FAMILIES_BUT_HALF_VALUES                                                    \
    HALYARD_COPY_FAMILY                                                                            \
    HALYARD_GPU_RMA_TYPES(HALYARD_DEFINE_ELEMENTS)                                                 \
    HALYARD_ATOMIC_FAMILY                                                                          \
    HALYARD_WAIT_FAMILY                                                                            \
    HALYARD_COLLECTIVE_FAMILY                                                                      \
    HALYARD_REDUCE_SCATTER_FAMILY
#define HALYARD_STREAM_FAMILIES                                                                    \
    HALYARD_STREAM_FAMILIES_BUT_HALF_VALUES HALYARD_HALF_TYPES(HALYARD_DEFINE_ELEMENTS)

/* clang-format on */

#endif
