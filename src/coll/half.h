/* IEEE half precision, which not every compiler has. Results match a GPU's conversions. */
#ifndef HY_COLL_HALF_H
#define HY_COLL_HALF_H

#include "util/base.h"

#include <halyard/operations.h>

#define HY_HALF_INFINITY 0x7c00U
#define HY_HALF_LEAST_NORMAL 0x0400U
#define HY_FLOAT_INFINITY 0x7f800000U

/* What a float has more of: bits of mantissa, and bias in its exponent. */
#define HY_HALF_SHIFT 13
#define HY_HALF_REBIAS ((127U - 15) << 23)

HY_INLINE float hy_from_half(uint16_t half)
{
    const uint32_t magnitude = half & 0x7fffU, sign = (half & 0x8000U) << 16;

    if (magnitude >= HY_HALF_INFINITY)
        return halyard_float_of(sign | HY_FLOAT_INFINITY | magnitude << HY_HALF_SHIFT);
    if (magnitude < HY_HALF_LEAST_NORMAL)
        return halyard_float_of(sign | halyard_bits_of((float)magnitude * 0x1p-24F));
    return halyard_float_of(sign | ((magnitude << HY_HALF_SHIFT) + HY_HALF_REBIAS));
}

/* Rounds to the nearest, and a tie to the even one. */
HY_INLINE uint16_t hy_to_half(float value)
{
    const uint32_t magnitude = halyard_bits_of(value) & 0x7fffffff;
    const uint32_t sign = halyard_bits_of(value) >> 16 & 0x8000;

    if (magnitude > HY_FLOAT_INFINITY)
        return 0x7fff;
    /* The last place of 0.5 is worth that of a denormal half, so the addition does the rounding. */
    if (halyard_float_of(magnitude) < 0x1p-14F)
        return (uint16_t)(sign | (halyard_bits_of(halyard_float_of(magnitude) + 0.5F) -
                                  halyard_bits_of(0.5F)));

    const uint32_t rounded = magnitude + 0xfff + (magnitude >> HY_HALF_SHIFT & 1);
    return (uint16_t)(sign | hy_min((rounded - HY_HALF_REBIAS) >> HY_HALF_SHIFT, HY_HALF_INFINITY));
}

#endif
