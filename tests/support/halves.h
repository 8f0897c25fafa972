/* Whole numbers as half and bfloat16, worked out with integers alone. */
#ifndef TESTS_SUPPORT_HALVES_H
#define TESTS_SUPPORT_HALVES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Adding 1 to this changes nothing. */
static inline unsigned first_inexact(bool is_bfloat)
{
    return is_bfloat ? 256 : 2048;
}

/* Rounds to the nearest, and a tie to the even one. */
static inline uint16_t bits_of_whole(bool is_bfloat, unsigned value)
{
    const int mantissa_bits = is_bfloat ? 7 : 10, bias = is_bfloat ? 127 : 15;

    if (value == 0)
        return 0;

    const int exponent = 31 - __builtin_clz(value);
    const uint64_t scaled = (uint64_t)value << (32 + mantissa_bits - exponent);
    const uint64_t mantissa = (scaled + 0x7fffffff + (scaled >> 32 & 1)) >> 32;
    return (uint16_t)(((uint64_t)(exponent + bias - 1) << mantissa_bits) + mantissa);
}

/* One member has a large term, beside which the others' would each be rounded away. */
static inline unsigned sum_term(bool is_bfloat, int member, int members, size_t index)
{
    return (size_t)member == index % (size_t)members
               ? first_inexact(is_bfloat) + 2 * (unsigned)(index % 37)
               : 1;
}

#endif
