#include "coll/combine.h"

#include "coll/half.h"

/* Elements as small numbers: five sizes for each combination of flags. */
#define SLOT(element) ((element) / HALYARD_SIGNED * 5 + __builtin_ctz((element)&HALYARD_SIZE_MASK))

enum { SLOTS = SLOT(HALYARD_BFLOAT | 2) + 1 };

/* The row of HY_SUM_IN_USUAL_MODE, which has only float and double. */
enum { BARE_SUM = HALYARD_SUM + 1 };

typedef hy_combiner_t *const table_t[BARE_SUM + 1][SLOTS];

#define HALYARD_AND_OF(a, b) ((a) & (b))
#define HALYARD_OR_OF(a, b) ((a) | (b))
#define HALYARD_XOR_OF(a, b) ((a) ^ (b))
#define HALYARD_MIN_OF(a, b) ((b) < (a) ? (b) : (a))
#define HALYARD_MAX_OF(a, b) ((b) > (a) ? (b) : (a))
#define HALYARD_SUM_OF(a, b) ONE_NAN((a) + (b))
#define BARE_SUM_OF HALYARD_SUM_OF
#define HALYARD_PROD_OF(a, b) ONE_NAN(PRODUCT(a, b))

/* Without the 1U, narrow types would overflow as int. */
#define PRODUCT(a, b) (_Generic((a) * (b), int : 1U * (a), default : (a)) * (b))

/*
 * Of two NaNs a processor returns its first operand, and the compiler may swap the operands in any
 * loop. So every NaN that arithmetic yields becomes the one that a GPU's floats have.
 */
#define ONE_NAN(x) _Generic(x, float : one_float_nan(x), double : one_double_nan(x), default : (x))

HY_INLINE float one_float_nan(float x)
{
    return x == x ? x : __builtin_nanf("0x3fffff");
}

HY_INLINE double one_double_nan(double x)
{
    return x == x ? x : __builtin_nan("0x7ffffffffffff");
}

/* Each is X(reduction, name, type). Signed integers use the unsigned loops where the bits agree. */
/* clang-format off */
#define ORDERED(X, name, type) X(HALYARD_MIN, name, type) X(HALYARD_MAX, name, type)
#define REAL(X, name, type)                                                                        \
    ORDERED(X, name, type) X(HALYARD_SUM, name, type) X(HALYARD_PROD, name, type)
#define INTEGERS(X, bits)                                                                          \
    ORDERED(X, int##bits, int##bits##_t) REAL(X, uint##bits, uint##bits##_t)                       \
    X(HALYARD_AND, uint##bits, uint##bits##_t) X(HALYARD_OR, uint##bits, uint##bits##_t)           \
    X(HALYARD_XOR, uint##bits, uint##bits##_t)
#define VECTOR_LOOPS(X)                                                                            \
    INTEGERS(X, 8) INTEGERS(X, 16) INTEGERS(X, 32) INTEGERS(X, 64)                                 \
    REAL(X, float, float) REAL(X, double, double)                                                  \
    X(BARE_SUM, float, float) X(BARE_SUM, double, double)

#ifdef __clang__
#define NO_OVERLAP _Pragma("clang loop vectorize(assume_safety)")
#pragma clang diagnostic ignored "-Wpass-failed"
#else
#define NO_OVERLAP _Pragma("GCC ivdep") _Pragma("GCC unroll 4")
#endif

#define LOOP(function, attributes, type, is_floating, COMBINE)                                     \
    attributes static void function(void *results, const void *left, const void *right,            \
                                    size_t bytes)                                                  \
    {                                                                                              \
        const hy_fp_mode_t mode = (is_floating) ? hy_fp_mode_enter() : 0;                          \
        const type *a = left, *b = right;                                                          \
                                                                                                   \
        NO_OVERLAP                                                                                 \
        for (size_t i = 0; i < bytes / sizeof(type); i++)                                          \
            ((type *)results)[i] = (type)COMBINE(a[i], b[i]);                                      \
        hy_fp_mode_leave(mode);                                                                    \
    }
#define TYPED_LOOP(function, attributes, type, reduction)                                          \
    LOOP(function, attributes, type,                                                               \
         (HALYARD_ELEMENT(type) & HALYARD_FLOATING) && (int)(reduction) != BARE_SUM, reduction##_OF)

#define PORTABLE(reduction, name, type) TYPED_LOOP(reduction##_##name, , type, reduction)
#define PORTABLE_ENTRY(reduction, name, type)                                                      \
    [reduction][SLOT(HALYARD_ELEMENT(type))] = reduction##_##name,
VECTOR_LOOPS(PORTABLE)
REAL(PORTABLE, longdouble, long double)

/*
 * This is the GPU's formula, which unlike C's recovers no infinity from a NaN. A product that is
 * tested for a NaN is not fused with the addition, which would round differently.
 */
#define COMPLEX_PRODUCT(name, real)                                                                \
    HY_INLINE halyard_##name##_t product_of_##name(halyard_##name##_t a, halyard_##name##_t b)     \
    {                                                                                              \
        const real re = __real__ a, im = __imag__ a;                                               \
                                                                                                   \
        __real__ a = ONE_NAN(ONE_NAN(re * __real__ b) - ONE_NAN(im * __imag__ b));                 \
        __imag__ a = ONE_NAN(ONE_NAN(re * __imag__ b) + ONE_NAN(im * __real__ b));                 \
        return a;                                                                                  \
    }                                                                                              \
    LOOP(multiply_##name, , halyard_##name##_t, true, product_of_##name)
COMPLEX_PRODUCT(complexf, float)
COMPLEX_PRODUCT(complexd, double)

#define TO_half hy_to_half
#define FROM_half hy_from_half
#define TO_bfloat halyard_to_bfloat
#define FROM_bfloat halyard_from_bfloat

/* These round each result. Reductions of more than two terms use accumulator.h. */
#define NARROW(reduction, name, type)                                                              \
    HY_INLINE uint16_t reduction##_one_##name(uint16_t a, uint16_t b)                              \
    {                                                                                              \
        return TO_##name(reduction##_OF(FROM_##name(a), FROM_##name(b)));  \
    }                                                                                              \
    LOOP(reduction##_##name, , uint16_t, true, reduction##_one_##name)
#define NARROW_LOOPS(X) REAL(X, half, struct __half) REAL(X, bfloat, struct __nv_bfloat16)
NARROW_LOOPS(NARROW)

static table_t portable = {
    NARROW_LOOPS(PORTABLE_ENTRY)
    VECTOR_LOOPS(PORTABLE_ENTRY)
    REAL(PORTABLE_ENTRY, longdouble, long double)
    [HALYARD_PROD][SLOT(HALYARD_COMPLEX | sizeof(halyard_complexf_t))] = multiply_complexf,
    [HALYARD_PROD][SLOT(HALYARD_COMPLEX | sizeof(halyard_complexd_t))] = multiply_complexd,
};

#ifdef __x86_64__
#define AVX2(reduction, name, type)                                                                \
    TYPED_LOOP(reduction##_##name##_avx2, __attribute__((target("avx2"))), type, reduction)
#define AVX2_ENTRY(reduction, name, type)                                                          \
    [reduction][SLOT(HALYARD_ELEMENT(type))] = reduction##_##name##_avx2,
VECTOR_LOOPS(AVX2)
static table_t avx2 = {VECTOR_LOOPS(AVX2_ENTRY)};

#define AVX512(reduction, name, type)                                                              \
    TYPED_LOOP(reduction##_##name##_avx512, __attribute__((target("avx512bw,avx512dq"))), type,    \
               reduction)
#define AVX512_ENTRY(reduction, name, type)                                                        \
    [reduction][SLOT(HALYARD_ELEMENT(type))] = reduction##_##name##_avx512,
VECTOR_LOOPS(AVX512)
static table_t avx512 = {VECTOR_LOOPS(AVX512_ENTRY)};
#endif
/* clang-format on */

static table_t *widest = &portable;

void hy_combine_select(hy_simd_t simd)
{
    widest = &portable;
#ifdef __x86_64__
    if (simd == HY_SIMD_AUTO)
        simd = HY_SIMD_AVX512;
    if (simd >= HY_SIMD_AVX2 && __builtin_cpu_supports("avx2"))
        widest = &avx2;
    if (simd >= HY_SIMD_AVX512 && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq"))
        widest = &avx512;
#else
    (void)simd;
#endif
}

hy_combiner_t *hy_combiner(halyard_reduction_t reduction, halyard_element_t element, size_t bytes)
{
    const bool is_bare = reduction == HY_SUM_IN_USUAL_MODE;

    if (reduction > HALYARD_SUM)
        reduction = HALYARD_SUM;
    if (reduction != HALYARD_MIN && reduction != HALYARD_MAX)
        element &= ~(unsigned)HALYARD_SIGNED;
    if (reduction == HALYARD_SUM && (element & HALYARD_COMPLEX))
        element = HALYARD_FLOATING | (unsigned)halyard_element_size(element) / 2;

    const size_t slot = SLOT(element);
    const int row = is_bare && portable[BARE_SUM][slot] ? BARE_SUM : (int)reduction;
    hy_combiner_t *wide = bytes < HY_CACHE_LINE ? NULL : (*widest)[row][slot];
    return wide ? wide : portable[row][slot];
}
