/* Vectors: 16 bytes of any elements in registers, and the arithmetic of reductions on them. */
#ifndef HALYARD_DEVICE_VECTOR_CUH
#define HALYARD_DEVICE_VECTOR_CUH

#include <halyard/device/state.cuh>

namespace halyard
{

typedef uint4 vector_t;

/* Returns how many of the `left` bytes fit in one vector. */
HALYARD_DEVICE unsigned vector_bytes(size_t left)
{
    return left < sizeof(vector_t) ? (unsigned)left : (unsigned)sizeof(vector_t);
}

/* Loads 1 to 16 bytes from any address. The rest of the vector is 0. */
HALYARD_DEVICE vector_t load_vector(const char *from, unsigned bytes)
{
    const unsigned alignment = (unsigned)(uint64_t)from | bytes;
    const uint32_t *words = reinterpret_cast<const uint32_t *>(from);
    vector_t data = {0, 0, 0, 0};

    if (alignment % sizeof(vector_t) == 0)
        return *reinterpret_cast<const vector_t *>(from);
    if (alignment % sizeof(uint32_t) == 0)
        return {words[0], bytes > 4 ? words[1] : 0, bytes > 8 ? words[2] : 0,
                bytes > 12 ? words[3] : 0};
#pragma unroll 1
    while (bytes-- > 0)
        data = {data.x << 8 | (uint8_t)from[bytes], data.y << 8 | data.x >> 24,
                data.z << 8 | data.y >> 24, data.w << 8 | data.z >> 24};
    return data;
}

HALYARD_DEVICE void store_vector(char *to, vector_t data, unsigned bytes)
{
    const unsigned alignment = (unsigned)(uint64_t)to | bytes;
    uint32_t *words = reinterpret_cast<uint32_t *>(to);

    if (alignment % sizeof(vector_t) == 0) {
        *reinterpret_cast<vector_t *>(to) = data;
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

/* A GPU's doubles keep the payload of a NaN, whereas its floats all yield this one. */
HALYARD_DEVICE double with_one_nan(double value)
{
    asm("{ .reg .pred p; testp.notanumber.f64 p, %0; @p mov.b64 %0, 0x7fffffffffffffff; }"
        : "+d"(value));
    return value;
}

/* These are never fused, and keep denormals even under -ftz, which leaves PTX as it is written. */
#define HALYARD_DEFINE_ROUNDED(name, instruction)                  \
    HALYARD_DEVICE float name(float a, float b)                    \
    {                                                              \
        asm(instruction ".rn.f32 %0, %0, %1;" : "+f"(a) : "f"(b)); \
        return a;                                                  \
    }                                                              \
    HALYARD_DEVICE double name(double a, double b)                 \
    {                                                              \
        asm(instruction ".rn.f64 %0, %0, %1;" : "+d"(a) : "d"(b)); \
        return with_one_nan(a);                                    \
    }

HALYARD_DEFINE_ROUNDED(rounded_sum, "add")
HALYARD_DEFINE_ROUNDED(rounded_difference, "sub")
HALYARD_DEFINE_ROUNDED(rounded_product, "mul")

HALYARD_DEVICE float combine_one(halyard_reduction_t reduction, float a, float b)
{
    if (reduction == HALYARD_MIN)
        asm("{ .reg .pred p; setp.lt.f32 p, %1, %0; selp.b32 %0, %1, %0, p; }" : "+f"(a) : "f"(b));
    else if (reduction == HALYARD_MAX)
        asm("{ .reg .pred p; setp.gt.f32 p, %1, %0; selp.b32 %0, %1, %0, p; }" : "+f"(a) : "f"(b));
    else
        a = reduction == HALYARD_PROD ? rounded_product(a, b) : rounded_sum(a, b);
    return a;
}

HALYARD_DEVICE double combine_one(halyard_reduction_t reduction, double a, double b)
{
    if (reduction <= HALYARD_MAX)
        return combine_one<double>(reduction, a, b);
    return reduction == HALYARD_PROD ? rounded_product(a, b) : rounded_sum(a, b);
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
#if __CUDA_ARCH__ >= 800
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(result.bits) : "f"(value));
#else
    result.bits = halyard_to_bfloat(value);
#endif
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

template <class Real>
HALYARD_DEVICE complex<Real> combine_one(halyard_reduction_t reduction, complex<Real> a,
                                         complex<Real> b)
{
    if (reduction != HALYARD_PROD)
        return {rounded_sum(a.re, b.re), rounded_sum(a.im, b.im)};
    return {rounded_difference(rounded_product(a.re, b.re), rounded_product(a.im, b.im)),
            rounded_sum(rounded_product(a.re, b.im), rounded_product(a.im, b.re))};
}

/* ---- One vector ---- */

/* clang-format off */
#define HALYARD_VECTOR_TYPES(X)                                                                    \
    X(1, uint8_t) X(2, uint16_t) X(4, uint32_t) X(8, uint64_t)                                     \
    X(1 | HALYARD_SIGNED, int8_t) X(2 | HALYARD_SIGNED, int16_t)                                   \
    X(4 | HALYARD_SIGNED, int32_t) X(8 | HALYARD_SIGNED, int64_t)                                  \
    X(2 | HALYARD_FLOATING, half_bits) X(2 | HALYARD_BFLOAT, bfloat_bits)                          \
    X(4 | HALYARD_FLOATING, float) X(8 | HALYARD_FLOATING, double)                                 \
    X(8 | HALYARD_COMPLEX, complex<float>) X(16 | HALYARD_COMPLEX, complex<double>)

template <halyard_element_t element> struct element_type;
#define HALYARD_DEFINE_ELEMENT_TYPE(element, T)                                                    \
    template <> struct element_type<(element)> { typedef T type; };
HALYARD_VECTOR_TYPES(HALYARD_DEFINE_ELEMENT_TYPE)
/* clang-format on */

HALYARD_DEVICE vector_t combine_bits(halyard_reduction_t reduction, vector_t a, vector_t b)
{
    if (reduction == HALYARD_AND)
        return {a.x & b.x, a.y & b.y, a.z & b.z, a.w & b.w};
    if (reduction == HALYARD_OR)
        return {a.x | b.x, a.y | b.y, a.z | b.z, a.w | b.w};
    return {a.x ^ b.x, a.y ^ b.y, a.z ^ b.z, a.w ^ b.w};
}

template <class T>
HALYARD_DEVICE vector_t combine_elements(halyard_reduction_t reduction, vector_t a, vector_t b)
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
struct fixed_combiner {
    static constexpr halyard_reduction_t reduction = REDUCTION;
    static constexpr halyard_element_t element = ELEMENT;

    HALYARD_METHOD vector_t operator()(vector_t a, vector_t b) const
    {
        return REDUCTION <= HALYARD_XOR
                   ? combine_bits(REDUCTION, a, b)
                   : combine_elements<typename element_type<ELEMENT>::type>(REDUCTION, a, b);
    }
};

/* ---- Accumulating many vectors ---- */

/* A vector's partial results. Only half and bfloat16, which are widened, need `second`. */
struct partials {
    vector_t first, second;
};

template <class T>
HALYARD_DEVICE partials widen(vector_t terms)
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

/* This takes one instruction for each element. */
template <>
__device__ __forceinline__ partials widen<bfloat_bits>(vector_t terms)
{
    constexpr uint32_t HIGH = 0xffff0000;

    return {{terms.x << 16, terms.x & HIGH, terms.y << 16, terms.y & HIGH},
            {terms.z << 16, terms.z & HIGH, terms.w << 16, terms.w & HIGH}};
}

template <class T>
HALYARD_DEVICE vector_t round_all(partials all)
{
    T narrow[sizeof(vector_t) / sizeof(T)];
    float wide[sizeof(vector_t) / sizeof(T)];
    vector_t results;

    memcpy(wide, &all, sizeof all);
#pragma unroll
    for (unsigned i = 0; i < sizeof(vector_t) / sizeof(T); i++)
        round_into(narrow[i], wide[i]);
    memcpy(&results, narrow, sizeof results);
    return results;
}

template <class Combine>
HALYARD_DEVICE partials start_partials(Combine combine, vector_t terms)
{
    if (!halyard_accumulates_in_float(combine.reduction, combine.element))
        return {terms, {0, 0, 0, 0}};
    return combine.element & HALYARD_BFLOAT ? widen<bfloat_bits>(terms) : widen<half_bits>(terms);
}

template <class Combine>
HALYARD_DEVICE partials add_terms(Combine combine, partials so_far, vector_t terms)
{
    if (!halyard_accumulates_in_float(combine.reduction, combine.element))
        return {combine(so_far.first, terms), so_far.second};

    const partials wide = start_partials(combine, terms);
    return {combine_elements<float>(combine.reduction, so_far.first, wide.first),
            combine_elements<float>(combine.reduction, so_far.second, wide.second)};
}

template <class Combine>
HALYARD_DEVICE vector_t results_of(Combine combine, partials all)
{
    if (!halyard_accumulates_in_float(combine.reduction, combine.element))
        return all.first;
    return combine.element & HALYARD_BFLOAT ? round_all<bfloat_bits>(all)
                                            : round_all<half_bits>(all);
}

} // namespace halyard

#endif
