/* Reductions, reduce-scatters and scans. */
#include "collective.h"
#include "functions.h"
#include "operators.h"
#include "scalar.h"

/* The typed routines differ only in what their pointers point to. */
typedef int on_cpu_t(shmem_team_t team, void *dest, const void *source, size_t count);
typedef int on_stream_t(shmem_team_t team, void *dest, const void *source, size_t count,
                        hy_py_stream_t stream);

enum { OPERATORS = SHMEMX_OP_XOR - SHMEMX_OP_SUM + 1, KINDS = HY_PY_EXSCAN + 1 };

/* clang-format off */
#define ON_CPU(prefix, name) (on_cpu_t *)prefix##name
#define ON_STREAM(prefix, name) (on_stream_t *)shmemx_##name##_on_stream
#define ROW(F, name, OP, op, ...)                                                                 \
    [SHMEMX_OP_##OP - SHMEMX_OP_SUM] = {F(shmem_, name##_##op##_reduce),                          \
                                        F(shmemx_, name##_##op##_reducescatter), __VA_ARGS__}
#define ARITHMETIC(F, name)                                                                       \
    ROW(F, name, SUM, sum, F(shmem_, name##_sum_inscan), F(shmem_, name##_sum_exscan)),           \
    ROW(F, name, PROD, prod, NULL)
#define REAL(F, name)                                                                             \
    ARITHMETIC(F, name), ROW(F, name, MIN, min, NULL), ROW(F, name, MAX, max, NULL)
#define BITWISE(F, name)                                                                          \
    ROW(F, name, AND, and, NULL), ROW(F, name, OR, or, NULL), ROW(F, name, XOR, xor, NULL)
#define INTEGER(F, name) REAL(F, name), BITWISE(F, name)
#define GPU_TYPES(F)                                                                              \
    [SHMEMX_TYPE_INT8] = {INTEGER(F, int8)},   [SHMEMX_TYPE_UINT8] = {INTEGER(F, uint8)},         \
    [SHMEMX_TYPE_INT16] = {INTEGER(F, int16)}, [SHMEMX_TYPE_UINT16] = {INTEGER(F, uint16)},       \
    [SHMEMX_TYPE_INT32] = {INTEGER(F, int32)}, [SHMEMX_TYPE_UINT32] = {INTEGER(F, uint32)},       \
    [SHMEMX_TYPE_INT64] = {INTEGER(F, int64)}, [SHMEMX_TYPE_UINT64] = {INTEGER(F, uint64)},       \
    [SHMEMX_TYPE_HALF] = {REAL(F, half)},      [SHMEMX_TYPE_BFLOAT16] = {REAL(F, bfloat16)},      \
    [SHMEMX_TYPE_FLOAT] = {REAL(F, float)},    [SHMEMX_TYPE_DOUBLE] = {REAL(F, double)},          \
    [SHMEMX_TYPE_COMPLEXF] = {ARITHMETIC(F, complexf)},                                           \
    [SHMEMX_TYPE_COMPLEXD] = {ARITHMETIC(F, complexd)}, [HY_PY_BOOL] = {BITWISE(F, uint8)}

static on_cpu_t *const on_cpu[HY_PY_TYPES][OPERATORS][KINDS] = {
    GPU_TYPES(ON_CPU), [HY_PY_LONGDOUBLE] = {REAL(ON_CPU, longdouble)}};
static on_stream_t *const on_stream[HY_PY_TYPES][OPERATORS][KINDS] = {GPU_TYPES(ON_STREAM)};
/* clang-format on */

PyObject *hy_py_reduce(hy_py_call_t *call, shmem_team_t team, void *target, const void *source,
                       size_t count, hy_py_reduction_t how)
{
    on_cpu_t *by_cpu = on_cpu[how.type][how.op - SHMEMX_OP_SUM][how.kind];
    on_stream_t *by_stream = on_stream[how.type][how.op - SHMEMX_OP_SUM][how.kind];
    int status;

    if (call->has_stream ? !by_stream : !by_cpu) {
        hy_py_raise(call, PyExc_TypeError, "there is no such reduction of %s; use float64",
                    hy_py_type_name(how.type));
        return NULL;
    }
    HY_PY_WITHOUT_GIL(call, status = call->has_stream
                                         ? by_stream(team, target, source, count, call->stream)
                                         : by_cpu(team, target, source, count));
    return hy_py_collective_result(call, status);
}

static PyObject *reduce(hy_py_call_t *call, PyObject *const *args)
{
    hy_py_collective_t c;
    size_t count;
    int kind, op;

    if (!hy_py_int(call, "kind", args[4], HY_PY_REDUCE, HY_PY_EXSCAN, &kind) ||
        !hy_py_int(call, "op", args[5], SHMEMX_OP_SUM,
                   kind >= HY_PY_INSCAN ? SHMEMX_OP_SUM : SHMEMX_OP_XOR, &op))
        return NULL;

    const bool scatters = kind == HY_PY_REDUCE_SCATTER;
    if (!hy_py_collective(call, args, HY_PY_ALIGNED, &c) ||
        !hy_py_check_operator(call, op, c.source) ||
        !hy_py_block_count(call, c.target, 1, c.source, scatters ? c.npes : 1, args[3], &count) ||
        !(scatters ? hy_py_check_apart(call, &c, count, count * c.npes,
                                       hy_py_is_own_block(&c, c.target, c.source, count))
                   : hy_py_check_overlap(call, c.target, c.source, count)))
        return NULL;
    return hy_py_reduce(call, c.team, c.target->address, c.source->address, count,
                        (hy_py_reduction_t){kind, c.source->type, op});
}

const hy_py_function_t hy_py_reduction_functions[] = {
    {"reduce", reduce, 6, HY_PY_TAKES_STREAM},
    {0},
};
