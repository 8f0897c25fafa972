#include "coll/elements.h"

/* The families of operators. */
enum { ADDS = 1, ORDERS = 2, BITWISE = 4 };
enum { REAL = ADDS | ORDERS, INTEGER = REAL | BITWISE };

#define TYPE(name, type, families) [SHMEMX_TYPE_##name] = {#name, HALYARD_ELEMENT(type), families},
static const struct {
    const char *name;
    halyard_element_t element;
    unsigned families;
} types[] = {HY_VALUE_TYPES(TYPE)};

#define OPERATOR(name, family) \
    [SHMEMX_OP_##name - SHMEMX_OP_REPLACE] = {#name, HALYARD_##name, family}
static const struct {
    const char *name;
    halyard_reduction_t reduction;
    unsigned family; /* 0 if it does not combine. */
} operators[SHMEMX_OP_FETCH - SHMEMX_OP_REPLACE + 1] = {
    OPERATOR(SUM, ADDS),    OPERATOR(PROD, ADDS),  OPERATOR(MIN, ORDERS),  OPERATOR(MAX, ORDERS),
    OPERATOR(AND, BITWISE), OPERATOR(OR, BITWISE), OPERATOR(XOR, BITWISE),
};

bool hy_arithmetic_of(shmemx_type_t type, shmemx_op_t op, hy_arithmetic_t *arithmetic,
                      hy_reason_t *why)
{
    const unsigned row = (unsigned)op - SHMEMX_OP_REPLACE;

    if ((unsigned)type >= HY_COUNT(types) || !types[type].name)
        return hy_fail(why, "%d is not a type; pass a SHMEMX_TYPE_ constant", (int)type);
    if (row >= HY_COUNT(operators))
        return hy_fail(why, "%d is not an operator; pass a SHMEMX_OP_ constant", (int)op);
    if (operators[row].family & ~types[type].families)
        return hy_fail(why, "SHMEMX_TYPE_%s has no SHMEMX_OP_%s; pass another type or operator",
                       types[type].name, operators[row].name);
    *arithmetic = (hy_arithmetic_t){types[type].element, operators[row].family != 0,
                                    operators[row].reduction};
    return true;
}
