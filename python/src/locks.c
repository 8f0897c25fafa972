/* Locks. */
#include "array.h"
#include "functions.h"

static long *parse_lock(hy_py_call_t *call, PyObject *object)
{
    const hy_py_array_t *lock = hy_py_array(
        call, "lock", object, HY_PY_WRITE | HY_PY_SYMMETRIC | HY_PY_ALIGNED | HY_PY_SINGLE);

    return lock && hy_py_check_dtype(call, lock, lock->type == SHMEMX_TYPE_INT64, "int64")
               ? (long *)lock->address
               : NULL;
}

static PyObject *set_lock(hy_py_call_t *call, PyObject *const *args)
{
    long *lock = parse_lock(call, args[0]);

    if (!lock)
        return NULL;
    HY_PY_WITHOUT_GIL(call, shmem_set_lock(lock));
    return hy_py_none();
}

static PyObject *test_lock(hy_py_call_t *call, PyObject *const *args)
{
    long *lock = parse_lock(call, args[0]);
    int was_held;

    if (!lock)
        return NULL;
    HY_PY_WITHOUT_GIL(call, was_held = shmem_test_lock(lock));
    return PyBool_FromLong(was_held);
}

static PyObject *clear_lock(hy_py_call_t *call, PyObject *const *args)
{
    long *lock = parse_lock(call, args[0]);

    if (!lock)
        return NULL;
    HY_PY_WITHOUT_GIL(call, shmem_clear_lock(lock));
    return hy_py_none();
}

const hy_py_function_t hy_py_lock_functions[] = {
    {"set_lock", set_lock, 1, HY_PY_IN_JOB},
    {"test_lock", test_lock, 1, HY_PY_IN_JOB},
    {"clear_lock", clear_lock, 1, HY_PY_IN_JOB},
    {0},
};
