/* The CPU's atomics, on words of 4 or 8 bytes whose bits travel in the low part of a uint64_t. */
#ifndef HY_TRANSPORTS_SHM_ATOMIC_H
#define HY_TRANSPORTS_SHM_ATOMIC_H

#include "util/base.h"

#include <halyard/operations.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a word's low bytes must come first");

#define HY_WORD uint32_t
#define HY_REAL float
#define HY_ATOMIC hy_atomic_32
#define HY_ADD_REAL hy_add_float
#include "shm/atomic_variant.h"

#define HY_WORD uint64_t
#define HY_REAL double
#define HY_ATOMIC hy_atomic_64
#define HY_ADD_REAL hy_add_double
#include "shm/atomic_variant.h"

/* An acquire load of 2, 4 or 8 bytes. */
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
