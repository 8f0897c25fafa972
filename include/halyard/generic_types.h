/*
 * The types that generic names tell apart: the tables of types.h without the typedefs that repeat
 * another entry. X(_name, type, argument) is expanded once for each. Not an API.
 */
#ifndef HALYARD_GENERIC_TYPES_H
#define HALYARD_GENERIC_TYPES_H

/* clang-format off */
#define HALYARD_GENERIC_UNSIGNED(X, a)                                                            \
    X(_uint, unsigned int, a) X(_ulong, unsigned long, a) X(_ulonglong, unsigned long long, a)
#define HALYARD_GENERIC_LONG_LONG(X, a) X(_longlong, long long, a)
#define HALYARD_GENERIC_SHORT(X, a) X(_short, short, a) X(_ushort, unsigned short, a)
#define HALYARD_GENERIC_FLOATING(X, a) X(_float, float, a) X(_double, double, a)
#define HALYARD_GENERIC_LONG_DOUBLE(X, a) X(_longdouble, long double, a)
#define HALYARD_GENERIC_COMPLEX(X, a)                                                             \
    X(_complexf, halyard_complexf_t, a) X(_complexd, halyard_complexd_t, a)
#define HALYARD_GENERIC_HALF(X, a) X(_half, struct __half, a) X(_bfloat16, struct __nv_bfloat16, a)

#ifdef HALYARD_INT64_IS_LONG_LONG
#define HALYARD_GENERIC_BITWISE_LONG(X, a) X(_long, long, a)
#else
#define HALYARD_GENERIC_BITWISE_LONG(X, a) X(_int64, int64_t, a)
#endif
#define HALYARD_GENERIC_BITWISE_AMO(X, a)                                                         \
    HALYARD_GENERIC_UNSIGNED(X, a) X(_int32, int32_t, a) HALYARD_GENERIC_BITWISE_LONG(X, a)       \
    HALYARD_GENERIC_LONG_LONG(X, a)

#define HALYARD_GENERIC_STANDARD_AMO(X, a)                                                        \
    HALYARD_GENERIC_UNSIGNED(X, a) X(_int, int, a) X(_long, long, a) HALYARD_GENERIC_LONG_LONG(X, a)
#define HALYARD_GENERIC_EXTENDED_AMO(X, a)                                                        \
    HALYARD_GENERIC_STANDARD_AMO(X, a) HALYARD_GENERIC_FLOATING(X, a)
#define HALYARD_GENERIC_WAIT(X, a) HALYARD_GENERIC_STANDARD_AMO(X, a) HALYARD_GENERIC_SHORT(X, a)

#define HALYARD_GENERIC_GPU_RMA(X, a)                                                             \
    HALYARD_GENERIC_EXTENDED_AMO(X, a) HALYARD_GENERIC_SHORT(X, a)                                \
    X(_char, char, a) X(_schar, signed char, a) X(_uchar, unsigned char, a)
#define HALYARD_GENERIC_RMA(X, a) HALYARD_GENERIC_GPU_RMA(X, a) HALYARD_GENERIC_LONG_DOUBLE(X, a)
#define HALYARD_GENERIC_ARITHMETIC(X, a) HALYARD_GENERIC_RMA(X, a) HALYARD_GENERIC_COMPLEX(X, a)

#define HALYARD_GENERIC_BITWISE_REDUCE(X, a)                                                      \
    HALYARD_GENERIC_BITWISE_AMO(X, a) X(_uchar, unsigned char, a) X(_ushort, unsigned short, a)   \
    X(_int8, int8_t, a) X(_int16, int16_t, a)
/* clang-format on */

#endif
