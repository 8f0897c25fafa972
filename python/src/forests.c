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
    int status;

    if (!roots || !hy_py_team(call, args[0], &team) ||
        !hy_py_size(call, "nroots", args[1], 0, &nroots) ||
        !hy_py_size(call, "max_unit_bytes", args[5], 1, &max_unit_bytes))
        return NULL;
    for (size_t i = 0; i < pes->count; i++) {
        const int64_t pe = ((const int64_t *)pes->address)[i];

        /* The library refuses a bad PE on all members, so one beyond an int must stay bad. */
        roots[i] = (shmemx_sf_root_t){pe == (int)pe ? (int)pe : INT_MAX,
                                      ((const size_t *)indices->address)[i]};
    }
    HY_PY_WITHOUT_GIL(call, status = shmemx_sf_create(team, nroots, pes->count,
                                                      (const size_t *)leaves->address, roots,
                                                      max_unit_bytes, SHMEMX_SPACE_HOST, &sf));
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
                                       bool is_written, PyObject *entries,
                                       const hy_py_array_t *like)
{
    const hy_py_array_t *array =
        hy_py_array(call, name, object, HY_PY_ALIGNED | (is_written ? HY_PY_WRITE : HY_PY_READ));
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

static int issue(shmemx_sf_t sf, int kind, int op, const hy_py_array_t *roots, void *leaves,
                 void *old)
{
    /* The library has no name for the other types, which are moved as bytes. */
    const bool is_named = roots->type > SHMEMX_TYPE_BYTE && roots->type <= SHMEMX_TYPE_COMPLEXD;
    const shmemx_type_t type = is_named ? roots->type : SHMEMX_TYPE_BYTE;
    const size_t width = width_of(roots) * (is_named ? 1 : roots->size);

    if (kind == HY_PY_SF_BCAST)
        return shmemx_sf_bcast_begin(sf, type, width, roots->address, leaves, op);
    if (kind == HY_PY_SF_REDUCE)
        return shmemx_sf_reduce_begin(sf, type, width, leaves, roots->address, op);
    return shmemx_sf_fetch_op_begin(sf, type, width, roots->address, leaves, old, op);
}

static PyObject *owners_of_arrays(const hy_py_call_t *call)
{
    PyObject *owners = PyTuple_New(call->array_count);

    for (int i = 0; owners && i < call->array_count; i++) {
        PyObject *owner = hy_py_array_owner(&call->arrays[i]);

        if (!owner || PyTuple_SetItem(owners, i, owner) != 0)
            Py_CLEAR(owners);
    }
    return owners;
}

static PyObject *sf_begin(hy_py_call_t *call, PyObject *const *args)
{
    size_t max_unit_bytes;
    shmemx_sf_t sf;
    int kind, op, status;

    if (!parse_forest(call, args[0], &sf) ||
        !hy_py_size(call, "max_unit_bytes", args[3], 1, &max_unit_bytes) ||
        !hy_py_int(call, "kind", args[4], HY_PY_SF_BCAST, HY_PY_SF_FETCH_OP, &kind) ||
        !hy_py_int(call, "op", args[5], SHMEMX_OP_REPLACE, SHMEMX_OP_FETCH, &op))
        return NULL;

    const hy_py_array_t *roots =
        parse_side(call, "roots", args[6], kind != HY_PY_SF_BCAST, args[1], NULL);
    const hy_py_array_t *leaves =
        roots ? parse_side(call, "leaves", args[7], kind == HY_PY_SF_BCAST, args[2], roots) : NULL;
    const hy_py_array_t *old = leaves && kind == HY_PY_SF_FETCH_OP
                                   ? parse_side(call, "old", args[8], true, args[2], roots)
                                   : leaves;
    if (!old || !check_unit(call, op, roots, max_unit_bytes))
        return NULL;

    PyObject *owners = owners_of_arrays(call);
    if (!owners)
        return NULL;
    HY_PY_WITHOUT_GIL(call, status = issue(sf, kind, op, roots, leaves->address, old->address));
    if (!hy_py_check_status(call, status))
        Py_CLEAR(owners);
    return owners;
}

static PyObject *sf_end(hy_py_call_t *call, PyObject *const *args)
{
    shmemx_sf_t sf;
    int status;

    if (!parse_forest(call, args[0], &sf))
        return NULL;
    HY_PY_WITHOUT_GIL(call, status = shmemx_sf_end(sf));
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
    {"sf_create", sf_create, 6, false},
    {"sf_begin", sf_begin, 9, false},
    {"sf_end", sf_end, 1, false},
    {"sf_destroy", sf_destroy, 1, false},
    {0},
};
