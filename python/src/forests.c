/* Star forests. Python keeps each one's handle and sizes, and the arrays of its open exchange. */
#include "functions.h"
#include "handle.h"
#include "operators.h"
#include "scalar.h"

#include <halyard/operations.h>

static bool parse_forest(const hy_py_call_t *call, PyObject *object, shmemx_sf_t *sf)
{
    *sf = PyLong_AsVoidPtr(object);
    return *sf != SHMEMX_SF_INVALID ||
           HY_PY_FAIL(call, PyExc_ValueError, "the forest was destroyed; make a new one");
}

/* Python has made the three arrays: they are of int64, and have one length. */
static PyObject *sf_create(hy_py_call_t *call, PyObject *const *args)
{
    const hy_py_array_t *pes = hy_py_array(call, "root_pes", args[2], HY_PY_READ);
    const hy_py_array_t *indices = pes ? hy_py_array(call, "root_indices", args[3], 0) : NULL;
    const hy_py_array_t *leaves = indices ? hy_py_array(call, "leaf_indices", args[4], 0) : NULL;
    shmemx_sf_root_t *roots = leaves ? hy_py_scratch(call, pes->count, sizeof *roots) : NULL;
    size_t nroots, max_unit_bytes;
    shmem_team_t team;
    shmemx_sf_t sf;
    int space, status;

    if (!roots || !hy_py_team(call, args[0], &team) ||
        !hy_py_size(call, "nroots", args[1], 0, &nroots) ||
        !hy_py_size(call, "max_unit_bytes", args[5], 1, &max_unit_bytes) ||
        !hy_py_int(call, "space", args[6], SHMEMX_SPACE_HOST, SHMEMX_SPACE_DEVICE, &space))
        return NULL;
    for (size_t i = 0; i < pes->count; i++) {
        const int64_t pe = ((const int64_t *)pes->address)[i];

        /* The library refuses a bad PE on all members, so one beyond an int must stay bad. */
        roots[i] = (shmemx_sf_root_t){pe == (int)pe ? (int)pe : INT_MAX,
                                      ((const size_t *)indices->address)[i]};
    }
    HY_PY_WITHOUT_GIL(call, status = shmemx_sf_create(team, nroots, pes->count,
                                                      (const size_t *)leaves->address, roots,
                                                      max_unit_bytes, space, &sf));
    return hy_py_check_status(call, status) ? PyLong_FromVoidPtr(sf) : NULL;
}

/* The first axis numbers the entries, and the others make up a unit. */
static size_t width_of(const hy_py_array_t *array)
{
    size_t width = 1;

    for (int axis = 1; axis < array->ndim; axis++)
        width *= (size_t)array->shape[axis];
    return width;
}

/* `like` is NULL, or an array with the dtype and the width that this one must have. */
static const hy_py_array_t *parse_side(hy_py_call_t *call, const char *name, PyObject *object,
                                       int needs, PyObject *entries, const hy_py_array_t *like)
{
    const hy_py_array_t *array = hy_py_array(call, name, object, HY_PY_ALIGNED | needs);
    size_t count;

    if (!array || !hy_py_size(call, "entries", entries, 0, &count) ||
        (like && !hy_py_check_same_dtype(call, like, array)))
        return NULL;
    if (like && width_of(like) != width_of(array)) {
        hy_py_raise(call, PyExc_ValueError,
                    "an entry of %s has %zu elements, but one of %s has %zu; give them the same "
                    "shape after the first axis",
                    like->name, width_of(like), name, width_of(array));
        return NULL;
    }
    return hy_py_check_count(call, array, halyard_bytes(count, width_of(array))) ? array : NULL;
}

static bool check_unit(const hy_py_call_t *call, int op, const hy_py_array_t *roots,
                       size_t max_unit_bytes)
{
    const size_t bytes = width_of(roots) * roots->size;

    if (op != SHMEMX_OP_REPLACE && op != SHMEMX_OP_FETCH &&
        !(hy_py_check_operator(call, op, roots) &&
          hy_py_check_dtype(call, roots, roots->type != HY_PY_LONGDOUBLE, "float64")))
        return false;
    return bytes <= max_unit_bytes ||
           HY_PY_FAIL(call, PyExc_ValueError,
                      "an entry has %zu bytes, but the forest was made for %zu; raise "
                      "max_unit_bytes",
                      bytes, max_unit_bytes);
}

static int issue(const hy_py_call_t *call, shmemx_sf_t sf, int kind, int op,
                 const hy_py_array_t *roots, void *leaves, void *old)
{
    /* The library has no name for the other types, which are moved as bytes. */
    const bool is_named = roots->type > SHMEMX_TYPE_BYTE && roots->type <= SHMEMX_TYPE_COMPLEXD;
    const shmemx_type_t type = is_named ? roots->type : SHMEMX_TYPE_BYTE;
    const size_t width = width_of(roots) * (is_named ? 1 : roots->size);

#define BEGIN(name, ...)                                                                      \
    (call->has_stream                                                                         \
         ? shmemx_sf_##name##_begin_on_stream(sf, type, width, __VA_ARGS__, op, call->stream) \
         : shmemx_sf_##name##_begin(sf, type, width, __VA_ARGS__, op))
    if (kind == HY_PY_SF_BCAST)
        return BEGIN(bcast, roots->address, leaves);
    if (kind == HY_PY_SF_REDUCE)
        return BEGIN(reduce, leaves, roots->address);
    return BEGIN(fetch_op, roots->address, leaves, old);
}

/* The loads and stores of a CPU serve the other kinds of forest, unless there is a stream. */
static bool check_space(const hy_py_call_t *call, int space)
{
    if (space == SHMEMX_SPACE_HOST && call->has_stream)
        return HY_PY_FAIL(call, PyExc_ValueError,
                          "the forest is for CPUs; make it with space='device' to use a stream");
    for (int i = 0; i < call->array_count; i++)
        if (call->arrays[i].is_on_gpu && space != SHMEMX_SPACE_DEVICE)
            return HY_PY_FAIL(call, PyExc_ValueError,
                              "%s is a GPU array; make the forest with space='device'",
                              call->arrays[i].name);
    return true;
}

static PyObject *sf_begin(hy_py_call_t *call, PyObject *const *args)
{
    size_t max_unit_bytes;
    shmemx_sf_t sf;
    int kind, op, space, status;

    if (!parse_forest(call, args[0], &sf) ||
        !hy_py_size(call, "max_unit_bytes", args[3], 1, &max_unit_bytes) ||
        !hy_py_int(call, "kind", args[4], HY_PY_SF_BCAST, HY_PY_SF_FETCH_OP, &kind) ||
        !hy_py_int(call, "op", args[5], SHMEMX_OP_REPLACE, SHMEMX_OP_FETCH, &op) ||
        !hy_py_int(call, "space", args[9], SHMEMX_SPACE_HOST, SHMEMX_SPACE_DEVICE, &space))
        return NULL;

    const int read = space == SHMEMX_SPACE_HOST ? HY_PY_READ : HY_PY_FOR_KERNELS;
    const int written = read | HY_PY_WRITE;
    const hy_py_array_t *roots =
        parse_side(call, "roots", args[6], kind == HY_PY_SF_BCAST ? read : written, args[1], NULL);
    const hy_py_array_t *leaves =
        roots ? parse_side(call, "leaves", args[7], kind == HY_PY_SF_BCAST ? written : read,
                           args[2], roots)
              : NULL;
    const hy_py_array_t *old = leaves && kind == HY_PY_SF_FETCH_OP
                                   ? parse_side(call, "old", args[8], written, args[2], roots)
                                   : leaves;
    if (!old || !check_space(call, space) || !check_unit(call, op, roots, max_unit_bytes))
        return NULL;

    PyObject *owners = hy_py_array_owners(call);
    if (!owners)
        return NULL;
    HY_PY_WITHOUT_GIL(call,
                      status = issue(call, sf, kind, op, roots, leaves->address, old->address));
    if (!hy_py_check_status(call, status))
        Py_CLEAR(owners);
    return owners;
}

/* It gets the exchange's arrays again, so that it waits for them or its stream holds them. */
static PyObject *sf_end(hy_py_call_t *call, PyObject *const *args)
{
    shmemx_sf_t sf;
    int status;

    if (!parse_forest(call, args[0], &sf))
        return NULL;
    for (Py_ssize_t i = 0; i < PyTuple_Size(args[1]); i++)
        if (!hy_py_array(call, "an array", PyTuple_GetItem(args[1], i), HY_PY_READ))
            return NULL;
    HY_PY_WITHOUT_GIL(call, status = call->has_stream ? shmemx_sf_end_on_stream(sf, call->stream)
                                                      : shmemx_sf_end(sf));
    return hy_py_check_status(call, status) ? hy_py_none() : NULL;
}

static PyObject *sf_destroy(hy_py_call_t *call, PyObject *const *args)
{
    shmemx_sf_t sf;

    if (!parse_forest(call, args[0], &sf))
        return NULL;
    HY_PY_WITHOUT_GIL(call, shmemx_sf_destroy(sf));
    return hy_py_none();
}

const hy_py_function_t hy_py_forest_functions[] = {
    {"sf_create", sf_create, 7, HY_PY_IN_JOB},
    {"sf_begin", sf_begin, 10, HY_PY_TAKES_STREAM},
    {"sf_end", sf_end, 2, HY_PY_TAKES_STREAM},
    {"sf_destroy", sf_destroy, 1, HY_PY_IN_JOB},
    {0},
};
