/* From the types and operators that programs pass as values, to what the untyped cores take. */
#ifndef HY_COLL_ELEMENTS_H
#define HY_COLL_ELEMENTS_H

#include "util/error.h"

#include <halyard/operations.h>
#include <shmemx.h>

/* Each shmemx_type_t, its C type, and its family of operators. */
/* clang-format off */
#define HY_VALUE_TYPES(X) \
    X(BYTE, uint8_t, BITWISE) X(INT8, int8_t, INTEGER) X(UINT8, uint8_t, INTEGER) \
    X(INT16, int16_t, INTEGER) X(UINT16, uint16_t, INTEGER) X(INT32, int32_t, INTEGER) \
    X(UINT32, uint32_t, INTEGER) X(INT64, int64_t, INTEGER) X(UINT64, uint64_t, INTEGER) \
    X(HALF, struct __half, REAL) X(BFLOAT16, struct __nv_bfloat16, REAL) X(FLOAT, float, REAL) \
    X(DOUBLE, double, REAL) X(COMPLEXF, halyard_complexf_t, ADDS) X(COMPLEXD, halyard_complexd_t, ADDS)
/* clang-format on */

typedef struct {
    halyard_element_t element;
    bool combines; /* Else the operator replaces or fetches, and there is no reduction. */
    halyard_reduction_t reduction;
} hy_arithmetic_t;

/* Fails if either is unknown, or if the type has no such operator. */
bool hy_arithmetic_of(shmemx_type_t type, shmemx_op_t op, hy_arithmetic_t *arithmetic,
                      hy_reason_t *why);

/* A complex number is aligned like its parts. */
static inline size_t hy_element_alignment(halyard_element_t element)
{
    return halyard_element_size(element) / (element & HALYARD_COMPLEX ? 2 : 1);
}

#endif
