/* From the types and operators that programs pass as values, to what the untyped cores take. */
#ifndef HY_COLL_ELEMENTS_H
#define HY_COLL_ELEMENTS_H

#include "util/error.h"

#include <halyard/operations.h>
#include <shmemx.h>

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
