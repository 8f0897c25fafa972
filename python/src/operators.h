/* Which types each operator of a reduction or a forest takes. */
#ifndef HY_PY_OPERATORS_H
#define HY_PY_OPERATORS_H

#include "array.h"

/* `op` is from SHMEMX_OP_SUM to SHMEMX_OP_XOR. Returns false once it has raised. */
static inline bool hy_py_check_operator(const hy_py_call_t *call, int op,
                                        const hy_py_array_t *array)
{
    const int type = array->type;
    const bool is_number = type != SHMEMX_TYPE_BYTE && type != HY_PY_BOOL;
    const bool is_complex = type == SHMEMX_TYPE_COMPLEXF || type == SHMEMX_TYPE_COMPLEXD;
    const bool is_integer = type >= SHMEMX_TYPE_INT8 && type <= SHMEMX_TYPE_UINT64;

    if (op == SHMEMX_OP_SUM || op == SHMEMX_OP_PROD)
        return hy_py_check_dtype(call, array, is_number, "numbers in this machine's byte order");
    if (op == SHMEMX_OP_MIN || op == SHMEMX_OP_MAX)
        return hy_py_check_dtype(call, array, is_number && !is_complex, "integers or floats");
    return hy_py_check_dtype(call, array, is_integer || type == HY_PY_BOOL, "integers or bool");
}

#endif
