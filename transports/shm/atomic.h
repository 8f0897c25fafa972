/* The CPU's atomics, on words of 4 or 8 bytes whose bits travel in the low part of a uint64_t. */
#ifndef HY_TRANSPORTS_SHM_ATOMIC_H
#define HY_TRANSPORTS_SHM_ATOMIC_H

#include "util/base.h"

#include <halyard/operations.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a word's low bytes must come first");

/* Every atomic acquires what it reads and releases what it writes. */
#define HY_DEFINE_ATOMIC(bits, real)                                                               \
    static inline uint64_t hy_add_##real(_Atomic uint##bits##_t *word, uint##bits##_t operand)     \
    {                                                                                              \
        union {                                                                                    \
            uint##bits##_t word;                                                                   \
            real value;                                                                            \
        } old, sum, term = {operand};                                                              \
                                                                                                   \
        old.word = atomic_load_explicit(word, memory_order_relaxed);                               \
        do                                                                                         \
            sum.value = old.value + term.value;                                                    \
        while (!atomic_compare_exchange_weak_explicit(                                             \
            word, &old.word, sum.word, memory_order_acq_rel, memory_order_relaxed));               \
        return old.word;                                                                           \
    }                                                                                              \
                                                                                                   \
    HY_INLINE uint64_t hy_atomic_##bits(halyard_atomic_t op, _Atomic uint##bits##_t *word,         \
                                        uint##bits##_t operand, uint##bits##_t compare,            \
                                        bool fetching)                                             \
    {                                                                                              \
        switch (op) {                                                                              \
        case HALYARD_ATOMIC_FETCH:                                                                 \
            return atomic_load_explicit(word, memory_order_acquire);                               \
        case HALYARD_ATOMIC_SET:                                                                   \
            if (fetching)                                                                          \
                return atomic_exchange_explicit(word, operand, memory_order_acq_rel);              \
            atomic_store_explicit(word, operand, memory_order_release);                            \
            return 0;                                                                              \
        case HALYARD_ATOMIC_COMPARE_SWAP:                                                          \
            atomic_compare_exchange_strong_explicit(word, &compare, operand, memory_order_acq_rel, \
                                                    memory_order_acquire);                         \
            return compare;                                                                        \
        case HALYARD_ATOMIC_ADD:                                                                   \
            return atomic_fetch_add_explicit(word, operand, memory_order_acq_rel);                 \
        case HALYARD_ATOMIC_ADD_FLOATING:                                                          \
            return hy_add_##real(word, operand);                                                   \
        case HALYARD_ATOMIC_AND:                                                                   \
            return atomic_fetch_and_explicit(word, operand, memory_order_acq_rel);                 \
        case HALYARD_ATOMIC_OR:                                                                    \
            return atomic_fetch_or_explicit(word, operand, memory_order_acq_rel);                  \
        default:                                                                                   \
            return atomic_fetch_xor_explicit(word, operand, memory_order_acq_rel);                 \
        }                                                                                          \
    }
HY_DEFINE_ATOMIC(32, float)
HY_DEFINE_ATOMIC(64, double)

/* Also for words of 2 bytes. */
HY_INLINE uint64_t hy_shm_load(const void *word, size_t size)
{
    if (size == sizeof(uint16_t))
        return atomic_load_explicit((_Atomic uint16_t *)word, memory_order_acquire);
    if (size == sizeof(uint32_t))
        return atomic_load_explicit((_Atomic uint32_t *)word, memory_order_acquire);
    return atomic_load_explicit((_Atomic uint64_t *)word, memory_order_acquire);
}

/* `fetched` is NULL, or receives the old value. */
HY_INLINE void hy_shm_atomic(halyard_atomic_t op, void *target, size_t size, uint64_t operand,
                             uint64_t compare, void *fetched)
{
    const uint64_t old =
        size == sizeof(uint32_t)
            ? hy_atomic_32(op, target, (uint32_t)operand, (uint32_t)compare, fetched != NULL)
            : hy_atomic_64(op, target, operand, compare, fetched != NULL);

    if (fetched)
        memcpy(fetched, &old, size);
}

#endif
