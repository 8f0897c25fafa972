/* What typed routines tell the untyped cores, the same on the CPU and in kernels. Not an API. */
#ifndef HALYARD_OPERATIONS_H
#define HALYARD_OPERATIONS_H

#include <shmem.h>
#include <stdbool.h>

#ifdef __CUDACC__
#define HALYARD_SHARED static __forceinline__ __host__ __device__
#else
#define HALYARD_SHARED static inline
#endif

typedef enum {
    HALYARD_ATOMIC_FETCH,
    HALYARD_ATOMIC_SET, /* A swap, if the old value is wanted. */
    HALYARD_ATOMIC_COMPARE_SWAP,
    HALYARD_ATOMIC_ADD,
    HALYARD_ATOMIC_AND,
    HALYARD_ATOMIC_OR,
    HALYARD_ATOMIC_XOR
} halyard_atomic_t;

/* An element type: its size in bytes, plus at most one flag. */
typedef unsigned halyard_element_t;
enum { HALYARD_SIZE_MASK = 0x3f };
enum { HALYARD_SIGNED = 0x40, HALYARD_FLOATING = 0x80, HALYARD_COMPLEX = 0x100 };

/* For a real type. */
#define HALYARD_ELEMENT(type)          \
    ((halyard_element_t)sizeof(type) | \
     ((type)0.5 > (type)0 ? HALYARD_FLOATING : ((type)-1 < (type)1) * HALYARD_SIGNED))

HALYARD_SHARED size_t halyard_element_size(halyard_element_t element)
{
    return element & HALYARD_SIZE_MASK;
}

/* Saturates, so that an overflow fails the range check instead of wrapping past it. */
HALYARD_SHARED size_t halyard_bytes(size_t count, size_t size)
{
    return size != 0 && count > SIZE_MAX / size ? SIZE_MAX : count * size;
}

HALYARD_SHARED bool halyard_is_comparison(int cmp)
{
    return cmp >= SHMEM_CMP_EQ && cmp <= SHMEM_CMP_LE;
}

HALYARD_SHARED bool halyard_is_signal_op(int sig_op)
{
    return sig_op == SHMEM_SIGNAL_SET || sig_op == SHMEM_SIGNAL_ADD;
}

HALYARD_SHARED halyard_atomic_t halyard_signal_atomic(int sig_op)
{
    return sig_op == SHMEM_SIGNAL_SET ? HALYARD_ATOMIC_SET : HALYARD_ATOMIC_ADD;
}

/* Compares the low bytes of two words as integers of the element's width and signedness. */
HALYARD_SHARED bool halyard_compare(uint64_t left, int cmp, uint64_t right,
                                    halyard_element_t element)
{
    const unsigned spare_bits = 64 - 8 * (unsigned)halyard_element_size(element);
    const uint64_t sign = (element & HALYARD_SIGNED) ? (uint64_t)1 << 63 : 0;

    left = (left << spare_bits) ^ sign;
    right = (right << spare_bits) ^ sign;
    switch (cmp) {
    case SHMEM_CMP_EQ:
        return left == right;
    case SHMEM_CMP_NE:
        return left != right;
    case SHMEM_CMP_GT:
        return left > right;
    case SHMEM_CMP_GE:
        return left >= right;
    case SHMEM_CMP_LT:
        return left < right;
    default:
        return left <= right;
    }
}

#endif
