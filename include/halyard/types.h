/* Tables of types. X(name, type) is expanded once for each: `name` is the standard's TYPENAME. */
#ifndef HALYARD_TYPES_H
#define HALYARD_TYPES_H

#ifdef __CUDACC_RTC__
/* NVRTC has no C library. Where a kernel can include libcu++, its definitions must be the only. */
#if __has_include(<cuda/std/cstdint>)
#include <cuda/std/cstdint>
#define HALYARD_INT64_IS_LONG_LONG
#else
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned uint32_t;
typedef unsigned long uint64_t;
typedef unsigned long uintptr_t;
#ifndef SIZE_MAX
#define SIZE_MAX (~0UL)
#endif
#endif
#else
#include <stddef.h>
#include <stdint.h>
#endif

/* CUDA's half and bfloat16. Their headers are slow to compile, so the program includes them. */
struct __half;        /* NOLINT(bugprone-reserved-identifier) */
struct __nv_bfloat16; /* NOLINT(bugprone-reserved-identifier) */

/* So that C++ can name them. NVRTC has no _Complex. */
#ifdef __CUDACC_RTC__
typedef float2 halyard_complexf_t;
typedef double2 halyard_complexd_t;
#else
__extension__ typedef float _Complex halyard_complexf_t;
__extension__ typedef double _Complex halyard_complexd_t;
#endif

/* clang-format off */
#define HALYARD_BITWISE_AMO_TYPES(X)                                                  \
    X(uint, unsigned int) X(ulong, unsigned long) X(ulonglong, unsigned long long)    \
    X(int32, int32_t) X(int64, int64_t) X(uint32, uint32_t) X(uint64, uint64_t)

#define HALYARD_STANDARD_AMO_TYPES(X)                                                 \
    HALYARD_BITWISE_AMO_TYPES(X)                                                      \
    X(int, int) X(long, long) X(longlong, long long) X(size, size_t) X(ptrdiff, ptrdiff_t)

#define HALYARD_FLOATING_AMO_TYPES(X) X(float, float) X(double, double)
#define HALYARD_EXTENDED_AMO_TYPES(X) HALYARD_STANDARD_AMO_TYPES(X) HALYARD_FLOATING_AMO_TYPES(X)

/* The standard RMA types that a GPU has: all but long double. */
#define HALYARD_GPU_RMA_TYPES(X)                                                      \
    HALYARD_EXTENDED_AMO_TYPES(X)                                                     \
    X(char, char) X(schar, signed char) X(uchar, unsigned char)                       \
    X(short, short) X(ushort, unsigned short)                                         \
    X(int8, int8_t) X(int16, int16_t) X(uint8, uint8_t) X(uint16, uint16_t)

#define HALYARD_CPU_ONLY_RMA_TYPES(X) X(longdouble, long double)

#define HALYARD_RMA_TYPES(X) HALYARD_GPU_RMA_TYPES(X) HALYARD_CPU_ONLY_RMA_TYPES(X)

#define HALYARD_HALF_TYPES(X) X(half, struct __half) X(bfloat16, struct __nv_bfloat16)

#define HALYARD_COMPLEX_TYPES(X) X(complexf, halyard_complexf_t) X(complexd, halyard_complexd_t)

#define HALYARD_BITWISE_REDUCE_TYPES(X)                                               \
    HALYARD_BITWISE_AMO_TYPES(X)                                                      \
    X(uchar, unsigned char) X(ushort, unsigned short) X(size, size_t)                 \
    X(int8, int8_t) X(int16, int16_t) X(uint8, uint8_t) X(uint16, uint16_t)

/* The untyped transfers, as X(name, bytes in an element): put8, ... put128, and putmem. */
#define HALYARD_STRIDED_SIZES(X) X(8, 1) X(16, 2) X(32, 4) X(64, 8) X(128, 16)
#define HALYARD_RMA_SIZES(X) X(mem, 1) HALYARD_STRIDED_SIZES(X)

/* The tables of older routines. */
#define HALYARD_SHORT_TYPES(X) X(short, short) X(ushort, unsigned short)
#define HALYARD_WAIT_TYPES(X) HALYARD_STANDARD_AMO_TYPES(X) HALYARD_SHORT_TYPES(X)
#define HALYARD_OLD_AMO_TYPES(X) X(int, int) X(long, long) X(longlong, long long)
#define HALYARD_OLD_INTEGER_TYPES(X) X(short, short) HALYARD_OLD_AMO_TYPES(X)
#define HALYARD_OLD_REAL_TYPES(X)                                                     \
    HALYARD_OLD_INTEGER_TYPES(X) X(float, float) X(double, double) X(longdouble, long double)
#define HALYARD_ACTIVE_SET_SIZES(X) X(32, 4) X(64, 8)
/* clang-format on */

#ifdef __cplusplus
/* In a template on HalyardLate, names a type that need be complete only where that is used. */
extern "C++" {
template <class Late>
struct halyard_late {
    template <class T>
    using is = T;
};
}
#define HALYARD_LATE(type) typename halyard_late<HalyardLate>::template is<type>
#define HALYARD_LATE_TEMPLATE template <class HalyardLate = void>
#endif

#endif
