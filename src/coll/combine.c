#include "coll/combine.h"

/* Elements as small numbers: five sizes for each combination of flags. */
#define SLOT(element) ((element) / HALYARD_SIGNED * 5 + __builtin_ctz((element)&HALYARD_SIZE_MASK))

enum { SLOTS = SLOT(HALYARD_COMPLEX | 16) + 1 };

typedef hy_combiner_t *const table_t[HY_SUM + 1][SLOTS];

#define HY_AND_OF(a, b) ((a) & (b))
#define HY_OR_OF(a, b) ((a) | (b))
#define HY_XOR_OF(a, b) ((a) ^ (b))
#define HY_MIN_OF(a, b) ((b) < (a) ? (b) : (a))
#define HY_MAX_OF(a, b) ((b) > (a) ? (b) : (a))
#define HY_SUM_OF(a, b) ((a) + (b))
#define HY_PROD_OF(a, b) (1U * (a) * (b)) /* Else narrow types would overflow as int. */

/* Each is X(reduction, name, type). Signed integers use the unsigned loops where the bits agree. */
/* clang-format off */
#define ORDERED(X, name, type) X(HY_MIN, name, type) X(HY_MAX, name, type)
#define REAL(X, name, type) ORDERED(X, name, type) X(HY_SUM, name, type) X(HY_PROD, name, type)
#define INTEGERS(X, bits)                                                                         \
    ORDERED(X, int##bits, int##bits##_t) REAL(X, uint##bits, uint##bits##_t)                      \
    X(HY_AND, uint##bits, uint##bits##_t) X(HY_OR, uint##bits, uint##bits##_t)                    \
    X(HY_XOR, uint##bits, uint##bits##_t)
#define VECTOR_LOOPS(X)                                                                           \
    INTEGERS(X, 8) INTEGERS(X, 16) INTEGERS(X, 32) INTEGERS(X, 64)                                \
    REAL(X, float, float) REAL(X, double, double)

#ifdef __clang__
#define NO_OVERLAP _Pragma("clang loop vectorize(assume_safety)")
#pragma clang diagnostic ignored "-Wpass-failed"
#else
#define NO_OVERLAP _Pragma("GCC ivdep") _Pragma("GCC unroll 4")
#endif

#define LOOP(function, attributes, type, COMBINE)                                                 \
    attributes static void function(void *results, const void *left, const void *right,           \
                                    size_t bytes)                                                 \
    {                                                                                             \
        const type *a = left, *b = right;                                                         \
                                                                                                  \
        NO_OVERLAP                                                                                \
        for (size_t i = 0; i < bytes / sizeof(type); i++)                                         \
            ((type *)results)[i] = (type)COMBINE(a[i], b[i]);                                     \
    }

#define PORTABLE(reduction, name, type) LOOP(reduction##_##name, , type, reduction##_OF)
#define PORTABLE_ENTRY(reduction, name, type)                                                     \
    [reduction][SLOT(HALYARD_ELEMENT(type))] = reduction##_##name,
VECTOR_LOOPS(PORTABLE)
REAL(PORTABLE, longdouble, long double)

/* Wider instruction sets would fuse the multiplications and additions, which rounds differently. */
#define COMPLEX_PRODUCT(a, b) ((a) * (b))
LOOP(multiply_complexf, , halyard_complexf_t, COMPLEX_PRODUCT)
LOOP(multiply_complexd, , halyard_complexd_t, COMPLEX_PRODUCT)

static table_t portable = {
    VECTOR_LOOPS(PORTABLE_ENTRY)
    REAL(PORTABLE_ENTRY, longdouble, long double)
    [HY_PROD][SLOT(HALYARD_COMPLEX | sizeof(halyard_complexf_t))] = multiply_complexf,
    [HY_PROD][SLOT(HALYARD_COMPLEX | sizeof(halyard_complexd_t))] = multiply_complexd,
};

#ifdef __x86_64__
#define AVX2(reduction, name, type)                                                               \
    LOOP(reduction##_##name##_avx2, __attribute__((target("avx2"))), type, reduction##_OF)
#define AVX2_ENTRY(reduction, name, type)                                                         \
    [reduction][SLOT(HALYARD_ELEMENT(type))] = reduction##_##name##_avx2,
VECTOR_LOOPS(AVX2)
static table_t avx2 = {VECTOR_LOOPS(AVX2_ENTRY)};

#define AVX512(reduction, name, type)                                                             \
    LOOP(reduction##_##name##_avx512, __attribute__((target("avx512bw,avx512dq"))), type,         \
         reduction##_OF)
#define AVX512_ENTRY(reduction, name, type)                                                       \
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

hy_combiner_t *hy_combiner(hy_reduction_t reduction, halyard_element_t element, size_t bytes)
{
    if (reduction > HY_SUM)
        reduction = HY_SUM;
    if (reduction != HY_MIN && reduction != HY_MAX)
        element &= ~(unsigned)HALYARD_SIGNED;
    if (reduction == HY_SUM && (element & HALYARD_COMPLEX))
        element = HALYARD_FLOATING | (unsigned)halyard_element_size(element) / 2;

    hy_combiner_t *wide = bytes < HY_CACHE_LINE ? NULL : (*widest)[reduction][SLOT(element)];
    return wide ? wide : portable[reduction][SLOT(element)];
}
