#include "scalar.h"

#include "types.h"

static bool refuse_type(const hy_py_call_t *call, const char *name, PyObject *object,
                        const char *wanted)
{
    return PyErr_ExceptionMatches(PyExc_TypeError) &&
           HY_PY_FAIL(call, PyExc_TypeError, "%s is a %R; pass %s", name,
                      (PyObject *)Py_TYPE(object), wanted);
}

bool hy_py_integer(const hy_py_call_t *call, const char *name, PyObject *object, long least,
                   long most, long *value)
{
    int overflow;

    *value = PyLong_AsLongAndOverflow(object, &overflow);
    if (*value == -1 && PyErr_Occurred())
        return refuse_type(call, name, object, "an integer");
    return (!overflow && *value >= least && *value <= most) ||
           HY_PY_FAIL(call, PyExc_ValueError,
                      "%s %S is out of range; pass a number from %ld to %ld", name, object, least,
                      most);
}

bool hy_py_int(const hy_py_call_t *call, const char *name, PyObject *object, int least, int most,
               int *value)
{
    long wide;
    const bool is_valid = hy_py_integer(call, name, object, least, most, &wide);

    *value = (int)wide;
    return is_valid;
}

bool hy_py_size(const hy_py_call_t *call, const char *name, PyObject *object, long least,
                size_t *value)
{
    long wide;
    const bool is_valid = hy_py_integer(call, name, object, least, LONG_MAX, &wide);

    *value = (size_t)wide;
    return is_valid;
}

bool hy_py_constant(const hy_py_call_t *call, const char *name, PyObject *object, int first,
                    int last, const char *choices, int *value)
{
    return hy_py_int(call, name, object, first, last, value) ||
           HY_PY_FAIL(call, PyExc_ValueError, "%s is %R; pass %s", name, object, choices);
}

static bool to_uint64(const hy_py_call_t *call, const char *name, PyObject *object, uint64_t *value)
{
    PyObject *integer = PyNumber_Index(object);

    if (!integer)
        return refuse_type(call, name, object, "an integer");
    *value = PyLong_AsUnsignedLong(integer);
    Py_DECREF(integer);
    return !PyErr_Occurred() ||
           HY_PY_FAIL(call, PyExc_ValueError, "%s %S is out of range; pass a number from 0 to %lu",
                      name, object, ULONG_MAX);
}

bool hy_py_scalar(const hy_py_call_t *call, const char *name, PyObject *object, int type,
                  hy_py_scalar_t *value)
{
    long integer;

    switch (type) {
    case SHMEMX_TYPE_INT32:
        return hy_py_int(call, name, object, INT32_MIN, INT32_MAX, &value->int32);
    case SHMEMX_TYPE_UINT32:
        if (!hy_py_integer(call, name, object, 0, UINT32_MAX, &integer))
            return false;
        value->uint32 = (uint32_t)integer;
        return true;
    case SHMEMX_TYPE_INT64:
        return hy_py_integer(call, name, object, INT64_MIN, INT64_MAX, &value->int64);
    case SHMEMX_TYPE_UINT64:
        return to_uint64(call, name, object, &value->uint64);
    default:
        value->float64 = PyFloat_AsDouble(object);
        if (type == SHMEMX_TYPE_FLOAT)
            value->float32 = (float)value->float64;
        return !PyErr_Occurred() || refuse_type(call, name, object, "a real number");
    }
}

PyObject *hy_py_scalar_object(int type, hy_py_scalar_t value)
{
    switch (type) {
    case SHMEMX_TYPE_INT32:
        return PyLong_FromLong(value.int32);
    case SHMEMX_TYPE_UINT32:
        return PyLong_FromUnsignedLong(value.uint32);
    case SHMEMX_TYPE_INT64:
        return PyLong_FromLong(value.int64);
    case SHMEMX_TYPE_UINT64:
        return PyLong_FromUnsignedLong(value.uint64);
    default:
        return PyFloat_FromDouble(type == SHMEMX_TYPE_FLOAT ? value.float32 : value.float64);
    }
}

static void free_scratch(PyObject *capsule)
{
    PyMem_Free(PyCapsule_GetPointer(capsule, NULL));
}

void *hy_py_scratch(hy_py_call_t *call, size_t count, size_t size)
{
    void *memory = PyMem_Calloc(count, size);
    PyObject *capsule = memory ? PyCapsule_New(memory, NULL, free_scratch) : PyErr_NoMemory();

    if (!capsule) {
        PyMem_Free(memory);
        return NULL;
    }
    assert(call->array_count < HY_PY_MOST_ARRAYS);
    call->arrays[call->array_count++] = (hy_py_array_t){.capsule = capsule};
    return memory;
}

void *hy_py_scalars(hy_py_call_t *call, const char *name, PyObject *sequence, int type,
                    size_t count)
{
    const bool is_narrow =
        type == SHMEMX_TYPE_INT32 || type == SHMEMX_TYPE_UINT32 || type == SHMEMX_TYPE_FLOAT;
    const size_t size = is_narrow ? sizeof(uint32_t) : sizeof(uint64_t);
    const Py_ssize_t length = PySequence_Size(sequence);

    if (length < 0) {
        (void)refuse_type(call, name, sequence, "a sequence of numbers");
        return NULL;
    }
    if ((size_t)length != count) {
        hy_py_raise(call, PyExc_ValueError, "%s has %zd entries; pass %zu", name, length, count);
        return NULL;
    }

    char *values = hy_py_scratch(call, count, size);
    for (Py_ssize_t i = 0; values && i < length; i++) {
        PyObject *item = PySequence_GetItem(sequence, i);
        hy_py_scalar_t value;

        if (item && hy_py_scalar(call, name, item, type, &value))
            memcpy(values + (size_t)i * size, &value, size);
        else
            values = NULL;
        Py_XDECREF(item);
    }
    return values;
}

PyObject *hy_py_size_list(const size_t *sizes, size_t count)
{
    PyObject *list = PyList_New((Py_ssize_t)count);

    for (size_t i = 0; list && i < count; i++) {
        PyObject *item = PyLong_FromSize_t(sizes[i]);

        if (!item || PyList_SetItem(list, (Py_ssize_t)i, item) != 0)
            Py_CLEAR(list);
    }
    return list;
}
