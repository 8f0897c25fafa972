/* Packs: 16 bytes of any elements in registers, and the arithmetic of reductions on them. */
#ifndef HALYARD_DEVICE_VECTOR_CUH
#define HALYARD_DEVICE_VECTOR_CUH

#include <halyard/device/state.cuh>

namespace halyard
{

typedef uint4 pack;

/* Of `left` bytes, those that one pack takes. */
HALYARD_DEVICE unsigned pack_bytes(size_t left)
{
    return left < sizeof(pack) ? (unsigned)left : (unsigned)sizeof(pack);
}

/* 1 to 16 bytes at any address. The rest of the pack is 0. */
HALYARD_DEVICE pack load_pack(const char *from, unsigned bytes)
{
    const unsigned alignment = (unsigned)(uint64_t)from | bytes;
    const uint32_t *words = reinterpret_cast<const uint32_t *>(from);
    pack data = {0, 0, 0, 0};

    if (alignment % sizeof(pack) == 0)
        return *reinterpret_cast<const pack *>(from);
    if (alignment % sizeof(uint32_t) == 0)
        return {words[0], bytes > 4 ? words[1] : 0, bytes > 8 ? words[2] : 0,
                bytes > 12 ? words[3] : 0};
#pragma unroll 1
    while (bytes-- > 0)
        data = {data.x << 8 | (uint8_t)from[bytes], data.y << 8 | data.x >> 24,
                data.z << 8 | data.y >> 24, data.w << 8 | data.z >> 24};
    return data;
}

HALYARD_DEVICE void store_pack(char *to, pack data, unsigned bytes)
{
    const unsigned alignment = (unsigned)(uint64_t)to | bytes;
    uint32_t *words = reinterpret_cast<uint32_t *>(to);

    if (alignment % sizeof(pack) == 0) {
        *reinterpret_cast<pack *>(to) = data;
    } else if (alignment % sizeof(uint32_t) == 0) {
        words[0] = data.x;
        if (bytes > 4)
            words[1] = data.y;
        if (bytes > 8)
            words[2] = data.z;
        if (bytes > 12)
            words[3] = data.w;
    } else {
#pragma unroll 1
        for (unsigned i = 0; i < bytes; i++) {
            to[i] = (char)data.x;
            data = {data.x >> 8 | data.y << 24, data.y >> 8 | data.z << 24,
                    data.z >> 8 | data.w << 24, data.w >> 8};
        }
    }
}

/* ---- One element. Each gives the bits that the CPU's loops give. ---- */

template <class T>
HALYARD_DEVICE T combine_one(halyard_reduction_t reduction, T a, T b)
{
    /* Unsigned for integers of up to 32 bits, so that an overflow wraps. */
    typedef decltype(1U * a) promoted;

    if (reduction == HALYARD_MIN)
        return b < a ? b : a;
    if (reduction == HALYARD_MAX)
        return b > a ? b : a;
    return (T)(reduction == HALYARD_PROD ? (promoted)a * (promoted)b : (promoted)a + (promoted)b);
}

HALYARD_DEVICE int64_t combine_one(halyard_reduction_t reduction, int64_t a, int64_t b)
{
    return reduction <= HALYARD_MAX ? combine_one<int64_t>(reduction, a, b)
                                    : (int64_t)combine_one<uint64_t>(reduction, a, b);
}

struct half_bits {
    uint16_t bits;
};

struct bfloat_bits {
    uint16_t bits;
};

template <class Real>
struct complex {
    Real re, im;
};

HALYARD_DEVICE float to_float(half_bits term)
{
    float value;

    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(term.bits));
    return value;
}

HALYARD_DEVICE float to_float(bfloat_bits term)
{
    return halyard_from_bfloat(term.bits);
}

HALYARD_DEVICE void round_into(half_bits &result, float value)
{
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(result.bits) : "f"(value));
}

HALYARD_DEVICE void round_into(bfloat_bits &result, float value)
{
    result.bits = halyard_to_bfloat(value);
}

/* A float is wide enough that rounding its result again is as good as rounding once. */
HALYARD_DEVICE half_bits combine_one(halyard_reduction_t reduction, half_bits a, half_bits b)
{
    round_into(a, combine_one(reduction, to_float(a), to_float(b)));
    return a;
}

HALYARD_DEVICE bfloat_bits combine_one(halyard_reduction_t reduction, bfloat_bits a, bfloat_bits b)
{
    round_into(a, combine_one(reduction, to_float(a), to_float(b)));
    return a;
}

/* These are never fused with an addition. */
HALYARD_DEVICE float rounded_product(float a, float b)
{
    return __fmul_rn(a, b);
}

HALYARD_DEVICE double rounded_product(double a, double b)
{
    return __dmul_rn(a, b);
}

template <class Real>
HALYARD_DEVICE complex<Real> combine_one(halyard_reduction_t reduction, complex<Real> a,
                                         complex<Real> b)
{
    if (reduction != HALYARD_PROD)
        return {a.re + b.re, a.im + b.im};
    return {rounded_product(a.re, b.re) - rounded_product(a.im, b.im),
            rounded_product(a.re, b.im) + rounded_product(a.im, b.re)};
}

/* ---- A pack of them ---- */

/* clang-format off */
#define HALYARD_PACKED_TYPES(X)                                                                    \
    X(1, uint8_t) X(2, uint16_t) X(4, uint32_t) X(8, uint64_t)                                     \
    X(1 | HALYARD_SIGNED, int8_t) X(2 | HALYARD_SIGNED, int16_t)                                   \
    X(4 | HALYARD_SIGNED, int32_t) X(8 | HALYARD_SIGNED, int64_t)                                  \
    X(2 | HALYARD_FLOATING, half_bits) X(2 | HALYARD_BFLOAT, bfloat_bits)                          \
    X(4 | HALYARD_FLOATING, float) X(8 | HALYARD_FLOATING, double)                                 \
    X(8 | HALYARD_COMPLEX, complex<float>) X(16 | HALYARD_COMPLEX, complex<double>)

template <halyard_element_t element> struct packed;
#define HALYARD_PACKED_AS(element, T) template <> struct packed<(element)> { typedef T type; };
HALYARD_PACKED_TYPES(HALYARD_PACKED_AS)
/* clang-format on */

HALYARD_DEVICE pack combine_bits(halyard_reduction_t reduction, pack a, pack b)
{
    if (reduction == HALYARD_AND)
        return {a.x & b.x, a.y & b.y, a.z & b.z, a.w & b.w};
    if (reduction == HALYARD_OR)
        return {a.x | b.x, a.y | b.y, a.z | b.z, a.w | b.w};
    return {a.x ^ b.x, a.y ^ b.y, a.z ^ b.z, a.w ^ b.w};
}

template <class T>
HALYARD_DEVICE pack combine_elements(halyard_reduction_t reduction, pack a, pack b)
{
    T left[sizeof a / sizeof(T)], right[sizeof a / sizeof(T)];

    memcpy(left, &a, sizeof a);
    memcpy(right, &b, sizeof b);
#pragma unroll
    for (unsigned i = 0; i < sizeof a / sizeof(T); i++)
        left[i] = combine_one(reduction, left[i], right[i]);
    memcpy(&a, left, sizeof a);
    return a;
}

/* A reduction and its element, known when the program is compiled. */
template <halyard_reduction_t REDUCTION, halyard_element_t ELEMENT>
struct fixed {
    static constexpr halyard_reduction_t reduction = REDUCTION;
    static constexpr halyard_element_t element = ELEMENT;

    HALYARD_METHOD pack operator()(pack a, pack b) const
    {
        return REDUCTION <= HALYARD_XOR
                   ? combine_bits(REDUCTION, a, b)
                   : combine_elements<typename packed<ELEMENT>::type>(REDUCTION, a, b);
    }
};

/* ---- Many packs ---- */

/* A pack's partial results. Only floats that stand for half or bfloat16 need `second`. */
struct partials {
    pack first, second;
};

template <class T>
HALYARD_DEVICE partials widen(pack terms)
{
    T narrow[sizeof terms / sizeof(T)];
    float wide[sizeof terms / sizeof(T)];
    partials all;

    memcpy(narrow, &terms, sizeof terms);
#pragma unroll
    for (unsigned i = 0; i < sizeof terms / sizeof(T); i++)
        wide[i] = to_float(narrow[i]);
    memcpy(&all, wide, sizeof all);
    return all;
}

template <class T>
HALYARD_DEVICE pack round_all(partials all)
{
    T narrow[sizeof(pack) / sizeof(T)];
    float wide[sizeof(pack) / sizeof(T)];
    pack results;

    memcpy(wide, &all, sizeof all);
#pragma unroll
    for (unsigned i = 0; i < sizeof(pack) / sizeof(T); i++)
        round_into(narrow[i], wide[i]);
    memcpy(&results, narrow, sizeof results);
    return results;
}

template <class Combine>
HALYARD_DEVICE partials start_partials(Combine combine, pack terms)
{
    if (!halyard_accumulates_in_float(combine.reduction, combine.element))
        return {terms, {0, 0, 0, 0}};
    return combine.element & HALYARD_BFLOAT ? widen<bfloat_bits>(terms) : widen<half_bits>(terms);
}

template <class Combine>
HALYARD_DEVICE partials add_terms(Combine combine, partials so_far, pack terms)
{
    if (!halyard_accumulates_in_float(combine.reduction, combine.element))
        return {combine(so_far.first, terms), so_far.second};

    const partials wide = start_partials(combine, terms);
    return {combine_elements<float>(combine.reduction, so_far.first, wide.first),
            combine_elements<float>(combine.reduction, so_far.second, wide.second)};
}

template <class Combine>
HALYARD_DEVICE pack results_of(Combine combine, partials all)
{
    if (!halyard_accumulates_in_float(combine.reduction, combine.element))
        return all.first;
    return combine.element & HALYARD_BFLOAT ? round_all<bfloat_bits>(all)
                                            : round_all<half_bits>(all);
}

} // namespace halyard

#endif
