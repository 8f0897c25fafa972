/* Reductions, reduce-scatters and scans. */
#include "collective.h"
#include "functions.h"
#include "operators.h"
#include "scalar.h"

/* The typed routines differ only in what their pointers point to. */
typedef int routine_t(shmem_team_t team, void *dest, const void *source, size_t count);

enum { OPERATORS = SHMEMX_OP_XOR - SHMEMX_OP_SUM + 1, KINDS = HY_PY_EXSCAN + 1 };

/* clang-format off */
#define ROW(name, OP, op, ...)                                                                    \
    [SHMEMX_OP_##OP - SHMEMX_OP_SUM] = {(routine_t *)shmem_##name##_##op##_reduce,                \
                                        (routine_t *)shmemx_##name##_##op##_reducescatter,        \
                                        __VA_ARGS__}
#define ARITHMETIC(name)                                                                          \
    ROW(name, SUM, sum, (routine_t *)shmem_##name##_sum_inscan,                                   \
        (routine_t *)shmem_##name##_sum_exscan),                                                  \
    ROW(name, PROD, prod, NULL)
#define REAL(name) ARITHMETIC(name), ROW(name, MIN, min, NULL), ROW(name, MAX, max, NULL)
#define BITWISE(name) ROW(name, AND, and, NULL), ROW(name, OR, or, NULL), ROW(name, XOR, xor, NULL)
#define INTEGER(name) REAL(name), BITWISE(name)

static routine_t *const routines[HY_PY_TYPES][OPERATORS][KINDS] = {
    [SHMEMX_TYPE_INT8] = {INTEGER(int8)},            [SHMEMX_TYPE_UINT8] = {INTEGER(uint8)},
    [SHMEMX_TYPE_INT16] = {INTEGER(int16)},          [SHMEMX_TYPE_UINT16] = {INTEGER(uint16)},
    [SHMEMX_TYPE_INT32] = {INTEGER(int32)},          [SHMEMX_TYPE_UINT32] = {INTEGER(uint32)},
    [SHMEMX_TYPE_INT64] = {INTEGER(int64)},          [SHMEMX_TYPE_UINT64] = {INTEGER(uint64)},
    [SHMEMX_TYPE_HALF] = {REAL(half)},               [SHMEMX_TYPE_BFLOAT16] = {REAL(bfloat16)},
    [SHMEMX_TYPE_FLOAT] = {REAL(float)},             [SHMEMX_TYPE_DOUBLE] = {REAL(double)},
    [SHMEMX_TYPE_COMPLEXF] = {ARITHMETIC(complexf)}, [SHMEMX_TYPE_COMPLEXD] = {ARITHMETIC(complexd)},
    [HY_PY_BOOL] = {BITWISE(uint8)},                 [HY_PY_LONGDOUBLE] = {REAL(longdouble)},
};
/* clang-format on */

static PyObject *reduce(hy_py_call_t *call, PyObject *const *args)
{
    hy_py_collective_t c;
    size_t count;
    int kind, op, status;

    if (!hy_py_int(call, "kind", args[4], HY_PY_REDUCE, HY_PY_EXSCAN, &kind) ||
        !hy_py_int(call, "op", args[5], SHMEMX_OP_SUM,
                   kind >= HY_PY_INSCAN ? SHMEMX_OP_SUM : SHMEMX_OP_XOR, &op))
        return NULL;

    const bool scatters = kind == HY_PY_REDUCE_SCATTER;
    if (!hy_py_collective(call, args, HY_PY_ALIGNED, &c) ||
        !hy_py_check_operator(call, op, c.source) ||
        !hy_py_block_count(call, c.target, 1, c.source, scatters ? c.npes : 1, args[3], &count) ||
        (!scatters && !hy_py_check_overlap(call, c.target, c.source, count)))
        return NULL;

    routine_t *routine = routines[c.source->type][op - SHMEMX_OP_SUM][kind];
    assert(routine);
    HY_PY_WITHOUT_GIL(call, status = routine(c.team, c.target->address, c.source->address, count));
    return hy_py_collective_result(call, status);
}

const hy_py_function_t hy_py_reduction_functions[] = {
    {"reduce", reduce, 6, false},
    {0},
};
