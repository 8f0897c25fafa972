/* What typed routines tell the untyped cores, the same on the CPU and in kernels. Not an API. */
#ifndef HALYARD_OPERATIONS_H
#define HALYARD_OPERATIONS_H

#include <halyard/constants.h>

#ifndef __cplusplus
#include <stdbool.h>
#endif
#ifndef __CUDACC_RTC__
#include <string.h>
#endif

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
    HALYARD_ATOMIC_ADD_FLOATING,
    HALYARD_ATOMIC_AND,
    HALYARD_ATOMIC_OR,
    HALYARD_ATOMIC_XOR
} halyard_atomic_t;

typedef enum {
    HALYARD_AND,
    HALYARD_OR,
    HALYARD_XOR,
    HALYARD_MIN,
    HALYARD_MAX,
    HALYARD_PROD,
    HALYARD_SUM,
    HALYARD_SUM_INSCAN,
    HALYARD_SUM_EXSCAN
} halyard_reduction_t;

/* An element type: its size in bytes, plus at most one flag. */
typedef unsigned halyard_element_t;
enum { HALYARD_SIZE_MASK = 0x3f };
enum {
    HALYARD_SIGNED = 0x40,
    HALYARD_FLOATING = 0x80,
    HALYARD_COMPLEX = 0x100,
    HALYARD_BFLOAT = 0x200
};

/* Sums and products of half and bfloat16 are worked out in float, and rounded once at the end. */
HALYARD_SHARED bool halyard_accumulates_in_float(halyard_reduction_t reduction,
                                                 halyard_element_t element)
{
    return reduction >= HALYARD_PROD &&
           (element == (2 | HALYARD_FLOATING) || element == (2 | HALYARD_BFLOAT));
}

/* clang-format off */
#define HALYARD_INTEGER_ELEMENTS(X, type)                                                         \
    X(signed type, sizeof(type) | HALYARD_SIGNED) X(unsigned type, sizeof(type))
#define HALYARD_ELEMENTS(X)                                                                       \
    X(char, (char)-1 < (char)1 ? 1 | HALYARD_SIGNED : 1) HALYARD_INTEGER_ELEMENTS(X, char)        \
    HALYARD_INTEGER_ELEMENTS(X, short) HALYARD_INTEGER_ELEMENTS(X, int)                           \
    HALYARD_INTEGER_ELEMENTS(X, long) HALYARD_INTEGER_ELEMENTS(X, long long)                      \
    X(struct __half, 2 | HALYARD_FLOATING) X(struct __nv_bfloat16, 2 | HALYARD_BFLOAT)            \
    X(float, 4 | HALYARD_FLOATING) X(double, 8 | HALYARD_FLOATING)                                \
    X(halyard_complexf_t, 8 | HALYARD_COMPLEX) X(halyard_complexd_t, 16 | HALYARD_COMPLEX)

/* HALYARD_COMBINING is the end of a reduction's arguments. Kernels need those as a type. */
#ifdef __cplusplus
extern "C++" {
template <class T> struct halyard_element;
#define HALYARD_SPECIALIZE(type, element)                                                         \
    template <> struct halyard_element<type> { static constexpr unsigned value = element; };
HALYARD_ELEMENTS(HALYARD_SPECIALIZE)
}
#define HALYARD_ELEMENT(type) halyard_element<type>::value
#define HALYARD_COMBINING(reduction, type)                                                        \
    (halyard::fixed_combiner<reduction, HALYARD_ELEMENT(type)>())
#else
#define HALYARD_ASSOCIATE(type, element) , type *: (halyard_element_t)(element)
#define HALYARD_ELEMENT(type)                                                                     \
    _Generic((type *)0 HALYARD_ELEMENTS(HALYARD_ASSOCIATE)                                        \
             HALYARD_ASSOCIATE(long double, sizeof(long double) | HALYARD_FLOATING))
#define HALYARD_COMBINING(reduction, type) reduction, HALYARD_ELEMENT(type)
#endif
/* clang-format on */

/* sizeof, for the incomplete types too. */
#define HALYARD_SIZE(type) (HALYARD_ELEMENT(type) & HALYARD_SIZE_MASK)

/* `count` blocks. All else is in bytes, and saturates. */
typedef struct {
    size_t count, block;
    size_t dest_step, source_step;
} halyard_strides_t;

/* A wait or a test on an array. */
typedef struct {
    bool waits; /* Otherwise it polls once. */
    const void *ivars;
    size_t count;
    halyard_element_t element;
    const int *status;
    int cmp;
    bool is_vector; /* Then each element has its own of `values`, else all have `value`. */
    uint64_t value;
    const void *values;
} halyard_array_wait_t;

/* A lock is two 32-bit counters in PE 0's copy of the variable. */
enum { HALYARD_LOCK_HOME = 0 };
enum { HALYARD_LOCK_NEXT, HALYARD_LOCK_SERVING };

HALYARD_SHARED size_t halyard_element_size(halyard_element_t element)
{
    return element & HALYARD_SIZE_MASK;
}

HALYARD_SHARED uint64_t halyard_word_from(const void *value, size_t size)
{
    uint64_t word = 0;

    memcpy(&word, value, size);
    return word;
}

/* Saturates, so that an overflow fails the range check instead of wrapping past it. */
HALYARD_SHARED size_t halyard_bytes(size_t count, size_t size)
{
#ifdef __CUDA_ARCH__
    return size > 1 && __umul64hi(count, size) != 0 ? SIZE_MAX : count * size;
#else
    return __builtin_mul_overflow(count, size, &count) ? SIZE_MAX : count;
#endif
}

HALYARD_SHARED halyard_strides_t halyard_contiguous(size_t bytes)
{
    const halyard_strides_t strides = {1, bytes, bytes, bytes};

    return strides;
}

/* These take a call's own arguments, which count elements of `size` bytes. */
HALYARD_SHARED bool halyard_are_strides(ptrdiff_t dst, ptrdiff_t sst, size_t bsize, size_t nblocks)
{
    return nblocks <= 1 || bsize == 0 ||
           (dst >= 0 && sst >= 0 && (size_t)dst >= bsize && (size_t)sst >= bsize);
}

HALYARD_SHARED halyard_strides_t halyard_strides(ptrdiff_t dst, ptrdiff_t sst, size_t bsize,
                                                 size_t nblocks, size_t size)
{
    const halyard_strides_t strides = {bsize > 0 ? nblocks : 0, halyard_bytes(bsize, size),
                                       halyard_bytes((size_t)dst, size),
                                       halyard_bytes((size_t)sst, size)};

    return strides;
}

HALYARD_SHARED bool halyard_has_no_gaps(const halyard_strides_t *strides)
{
    return strides->dest_step == strides->block && strides->source_step == strides->block;
}

/* From the first byte of the blocks to the last, on the side that has this `step`. */
HALYARD_SHARED size_t halyard_span(const halyard_strides_t *strides, size_t step)
{
    const size_t to_last = halyard_bytes(strides->count - 1, step);

    if (strides->count <= 1)
        return strides->count == 0 ? 0 : strides->block;
    return to_last > SIZE_MAX - strides->block ? SIZE_MAX : to_last + strides->block;
}

HALYARD_SHARED bool halyard_overlap(const void *a, size_t a_bytes, const void *b, size_t b_bytes)
{
    return a_bytes > 0 && b_bytes > 0 &&
           ((uintptr_t)b - (uintptr_t)a < a_bytes || (uintptr_t)a - (uintptr_t)b < b_bytes);
}

/* The number of `pe` among start, start + stride and so on, or -1 if it is none of those `size`. */
HALYARD_SHARED int halyard_position_in(int start, int stride, int size, int pe)
{
    const int position = (pe - start) / stride;

    return (pe - start) % stride == 0 && position >= 0 && position < size ? position : -1;
}

/*
 * Returns the size of the reduce-scatter block that each member reduces. A smaller block than
 * `least` would not repay the transfer of its cache lines.
 */
HALYARD_SHARED size_t halyard_reduce_block_bytes(size_t bytes, int members)
{
    const size_t line = 64, least = 512;
    const size_t slice = ((bytes + (size_t)members - 1) / (size_t)members + line - 1) / line * line;

    return slice > least ? slice : least;
}

HALYARD_SHARED uint32_t halyard_bits_of(float value)
{
    uint32_t bits;

    memcpy(&bits, &value, sizeof bits);
    return bits;
}

HALYARD_SHARED float halyard_float_of(uint32_t bits)
{
    float value;

    memcpy(&value, &bits, sizeof value);
    return value;
}

/* A bfloat16 is the upper half of a float. */
HALYARD_SHARED float halyard_from_bfloat(uint16_t bits)
{
    return halyard_float_of((uint32_t)bits << 16);
}

/* Rounds to the nearest, and a tie to the even one. */
HALYARD_SHARED uint16_t halyard_to_bfloat(float value)
{
    const uint32_t wide = halyard_bits_of(value);

    if ((wide & 0x7fffffff) > 0x7f800000)
        return 0x7fff;
    return (uint16_t)((wide + 0x7fff + (wide >> 16 & 1)) >> 16);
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
