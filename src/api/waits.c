/* Waits and tests. */
#include "api/cpu_routines.h"
#include "rma/wait_until.h"
#include "rma/wait_until_array.h"

/* clang-format off */
#define DEFINE_WAIT_WHILE_EQUAL(name, type)                                                       \
    HALYARD_PLAIN_ROUTINE(void, name, (type *ivar, type cmp_value),                                \
        hy_wait_until(__func__, ivar, SHMEM_CMP_NE, (uint64_t)cmp_value, HALYARD_ELEMENT(type)))
#define DEFINE_OLD_WAIT(name, type) DEFINE_WAIT_WHILE_EQUAL(name##_wait, type)

HALYARD_WAIT_FAMILY

HALYARD_WAIT_TYPES(DEFINE_OLD_WAIT)
DEFINE_WAIT_WHILE_EQUAL(wait, long)
HALYARD_DEFINE_WAIT_UNTIL(wait_until, long)
/* clang-format on */
