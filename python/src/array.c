#include "array.h"

#include "dlpack.h"
#include "driver.h"
#include "freed.h"
#include "scalar.h"

#include <halyard/operations.h>

/* Restates the exporter's exception, unless it is one such as KeyboardInterrupt. */
static bool refuse_export(const hy_py_call_t *call, const hy_py_array_t *array)
{
    PyObject *kind, *cause, *traceback;

    if (!PyErr_ExceptionMatches(PyExc_Exception))
        return false;
    PyErr_Fetch(&kind, &cause, &traceback);
    hy_py_raise(call, PyExc_TypeError,
                "%s does not export its memory (%S); pass a view of it with a plain numeric dtype",
                array->name, cause ? cause : kind);
    Py_XDECREF(kind);
    Py_XDECREF(cause);
    Py_XDECREF(traceback);
    return false;
}

/* `unit` is the stride of consecutive elements. This also counts them. */
static bool check_contiguous(const hy_py_call_t *call, hy_py_array_t *array,
                             const Py_ssize_t *strides, size_t unit)
{
    bool is_contiguous = true;

    array->count = 1;
    for (int axis = array->ndim - 1; axis >= 0; axis--) {
        is_contiguous &=
            !strides || array->shape[axis] == 1 || (size_t)strides[axis] == array->count * unit;
        array->count *= (size_t)array->shape[axis];
    }
    return is_contiguous || array->count == 0 ||
           HY_PY_FAIL(call, PyExc_ValueError,
                      "%s is not C-contiguous; pass a contiguous array, or use the strides of "
                      "iput, iget or alltoalls",
                      array->name);
}

static bool describe_buffer(const hy_py_call_t *call, hy_py_array_t *array)
{
    const Py_buffer *view = &array->view;

    array->address = view->buf;
    array->size = (size_t)view->itemsize;
    array->format = view->format ? view->format : "B";
    array->type = hy_py_type_of_format(array->format, array->size);
    array->ndim = view->ndim;
    array->shape = view->shape;
    array->is_read_only = view->readonly;
    if (array->type == SHMEMX_TYPE_BYTE && hy_py_format_has_objects(array->format))
        return HY_PY_FAIL(call, PyExc_TypeError,
                          "%s holds Python objects, which mean nothing to another PE; pass numbers",
                          array->name);
    return check_contiguous(call, array, view->strides, array->size);
}

static int create_stream(void *stream)
{
    return hy_py_driver.cuStreamCreate(stream, HY_PY_STREAM_NON_BLOCKING);
}

static int finish_stream(void *stream)
{
    const int result = hy_py_driver.cuStreamSynchronize(stream);
    const int destroyed = hy_py_driver.cuStreamDestroy(stream);

    return result != 0 ? result : destroyed;
}

static bool check_device(const hy_py_call_t *call, const hy_py_array_t *array, int device)
{
    if (device == HY_PY_ON_OTHER_DEVICE)
        return HY_PY_FAIL(call, PyExc_TypeError,
                          "%s is neither in host memory nor on a CUDA GPU; copy it to one of them",
                          array->name);
    return device == HY_PY_ON_HOST ||
           (hy_py_check_attached(call, array->name) &&
            (device == hy_py_driver.device ||
             HY_PY_FAIL(call, PyExc_ValueError, "%s is on GPU %d; move it to this PE's, GPU %d",
                        array->name, device, hy_py_driver.device)));
}

/* DLPack can only make a stream wait. A new one waits for nothing else. */
static bool describe_dlpack(hy_py_call_t *call, PyObject *object, hy_py_array_t *array, int needs)
{
    hy_py_stream_t stream = NULL;
    const Py_ssize_t *strides;
    int device;

    array->capsule = hy_py_dlpack_exchange(object, &device);
    if (!array->capsule && !hy_py_dlpack_locate(object, &device))
        return refuse_export(call, array);
    if (!check_device(call, array, device))
        return false;
    array->is_on_gpu = device != HY_PY_ON_HOST;
    if (array->is_on_gpu && !call->has_stream && !(needs & (HY_PY_SYMMETRIC | HY_PY_NO_WAIT))) {
        Py_CLEAR(array->capsule);
        if (!hy_py_driver_wait(call, create_stream, &stream))
            return false;
    }

    const bool is_exported =
        hy_py_dlpack_import(object, stream ? (intptr_t)stream : HY_PY_NO_STREAM, array, &strides) ||
        refuse_export(call, array);
    return (!stream || hy_py_driver_wait(call, finish_stream, stream)) && is_exported &&
           check_contiguous(call, array, strides, 1);
}

static bool describe(hy_py_call_t *call, PyObject *object, hy_py_array_t *array, int needs)
{
    const bool has_buffer = PyObject_CheckBuffer(object);

    if (has_buffer && PyObject_GetBuffer(object, &array->view, PyBUF_RECORDS_RO) == 0)
        return describe_buffer(call, array);

    /* A GPU array's type may have the buffer protocol, and refuse it for this array. */
    PyObject *kind, *cause, *traceback;
    PyErr_Fetch(&kind, &cause, &traceback);
    const bool has_dlpack = PyObject_HasAttrString(object, "__dlpack__");
    const bool is_on_gpu =
        !has_dlpack && PyObject_HasAttrString(object, "__cuda_array_interface__");
    PyErr_Restore(kind, cause, traceback);

    if (has_dlpack) {
        PyErr_Clear();
        return describe_dlpack(call, object, array, needs);
    }
    if (is_on_gpu)
        return HY_PY_FAIL(call, PyExc_TypeError,
                          "%s is a GPU array without DLPack; wrap it with cupy.asarray or "
                          "torch.as_tensor",
                          array->name);
    if (has_buffer)
        return refuse_export(call, array);
    return HY_PY_FAIL(call, PyExc_TypeError,
                      "%s is a %R, not an array; pass a NumPy array, or anything with the buffer "
                      "protocol or DLPack",
                      array->name, (PyObject *)Py_TYPE(object));
}

bool hy_py_array_is_symmetric(const hy_py_array_t *array)
{
    const size_t bytes = array->count * array->size;

    return shmem_addr_accessible(array->address, hy_py_job.pe) &&
           (bytes <= 1 || shmem_addr_accessible(array->address + bytes - 1, hy_py_job.pe)) &&
           !hy_py_freed_contains(array->address);
}

static bool check_symmetric(const hy_py_call_t *call, const hy_py_array_t *array)
{
    if (array->count == 0 || hy_py_array_is_symmetric(array))
        return true;
    if (hy_py_freed_contains(array->address))
        return HY_PY_FAIL(call, PyExc_ValueError,
                          "%s was freed, by free or by finalize; allocate a new array",
                          array->name);
    return HY_PY_FAIL(call, PyExc_ValueError,
                      "%s is not symmetric; pass an array from halyard.zeros, empty or full, or a "
                      "slice of one",
                      array->name);
}

static bool check_needs(const hy_py_call_t *call, const hy_py_array_t *array, int needs)
{
    if (needs & HY_PY_SINGLE && array->count != 1)
        return HY_PY_FAIL(call, PyExc_ValueError,
                          "%s has %zu elements; pass one, as a slice such as a[i:i + 1]",
                          array->name, array->count);
    if (needs & HY_PY_WRITE && array->is_read_only)
        return HY_PY_FAIL(call, PyExc_ValueError,
                          "%s is read-only; pass a writable array (a[i] is a copy, and a[i:i + 1] "
                          "a view)",
                          array->name);
    if (needs & HY_PY_ALIGNED) {
        const size_t alignment = hy_py_type_alignment(array->type, array->size);

        if (array->count > 0 && (uintptr_t)array->address % alignment != 0)
            return HY_PY_FAIL(call, PyExc_ValueError, "%s is misaligned; align it to %zu bytes",
                              array->name, alignment);
    }
    if (needs & HY_PY_FOR_KERNELS && !array->is_on_gpu && array->count > 0 &&
        !hy_py_driver_knows(array->address))
        return HY_PY_FAIL(call, PyExc_ValueError,
                          "%s is host memory that the GPU cannot address; pass a GPU array or a "
                          "pinned one",
                          array->name);
    return !(needs & HY_PY_SYMMETRIC) || check_symmetric(call, array);
}

hy_py_array_t *hy_py_array(hy_py_call_t *call, const char *name, PyObject *object, int needs)
{
    assert(call->array_count < HY_PY_MOST_ARRAYS);

    hy_py_array_t *array = &call->arrays[call->array_count++];
    array->name = name;
    array->view.obj = array->capsule = NULL;
    array->is_on_gpu = false;
    return describe(call, object, array, needs) && check_needs(call, array, needs) ? array : NULL;
}

PyObject *hy_py_array_owner(const hy_py_array_t *array)
{
    return array->capsule ? Py_NewRef(array->capsule) : PyMemoryView_FromObject(array->view.obj);
}

PyObject *hy_py_array_owners(const hy_py_call_t *call)
{
    PyObject *owners = PyTuple_New(call->array_count);

    for (int i = 0; owners && i < call->array_count; i++) {
        PyObject *owner = hy_py_array_owner(&call->arrays[i]);

        if (!owner || PyTuple_SetItem(owners, i, owner) != 0)
            Py_CLEAR(owners);
    }
    return owners;
}

const char *hy_py_array_dtype(const hy_py_array_t *array)
{
    return array->type == SHMEMX_TYPE_BYTE ? array->format : hy_py_type_name(array->type);
}

static PyObject *dtype_of(const hy_py_array_t *array)
{
    PyObject *dtype = array->view.obj ? PyObject_GetAttrString(array->view.obj, "dtype") : NULL;

    PyErr_Clear();
    return dtype;
}

/* NumPy's format for a structure depends on the array's alignment, so its dtype is asked too. */
static bool has_same_format(const hy_py_array_t *one, const hy_py_array_t *other)
{
    if (strcmp(one->format, other->format) == 0)
        return true;

    PyObject *first = dtype_of(one), *second = dtype_of(other);
    const bool is_same = first && second && PyObject_RichCompareBool(first, second, Py_EQ) == 1;
    Py_XDECREF(first);
    Py_XDECREF(second);
    return is_same;
}

bool hy_py_check_same_dtype(const hy_py_call_t *call, const hy_py_array_t *one,
                            const hy_py_array_t *other)
{
    return (one->type == other->type && one->size == other->size &&
            (one->type != SHMEMX_TYPE_BYTE || has_same_format(one, other))) ||
           HY_PY_FAIL(call, PyExc_TypeError,
                      "%s has dtype %s, but %s has %s; convert one with astype, or view both as "
                      "the same dtype",
                      one->name, hy_py_array_dtype(one), other->name, hy_py_array_dtype(other));
}

bool hy_py_check_dtype(const hy_py_call_t *call, const hy_py_array_t *array, bool is_accepted,
                       const char *choices)
{
    return is_accepted || HY_PY_FAIL(call, PyExc_TypeError,
                                     "%s has dtype %s, which this operation does not take; use %s",
                                     array->name, hy_py_array_dtype(array), choices);
}

bool hy_py_check_count(const hy_py_call_t *call, const hy_py_array_t *array, size_t count)
{
    return count <= array->count ||
           HY_PY_FAIL(call, PyExc_ValueError,
                      "%s has %zu elements, but the call needs %zu; pass a larger array, or move "
                      "fewer",
                      array->name, array->count, count);
}

bool hy_py_check_overlap(const hy_py_call_t *call, const hy_py_array_t *one,
                         const hy_py_array_t *other, size_t count)
{
    const size_t bytes = count * one->size;

    return one->address == other->address ||
           !halyard_overlap(one->address, bytes, other->address, bytes) ||
           HY_PY_FAIL(call, PyExc_ValueError, "%s and %s overlap in part; pass a copy of %s",
                      one->name, other->name, other->name);
}

/* Arrays of different ranks count as flat. Those of one rank would be transposed by mistake. */
static bool check_same_shape(const hy_py_call_t *call, const hy_py_array_t *target,
                             const hy_py_array_t *source)
{
    for (int axis = 0; target->ndim == source->ndim && axis < target->ndim; axis++)
        if (target->shape[axis] != source->shape[axis])
            return HY_PY_FAIL(call, PyExc_ValueError,
                              "axis %d has length %zd in %s, but %zd in %s; reshape one of them",
                              axis, target->shape[axis], target->name, source->shape[axis],
                              source->name);
    return true;
}

bool hy_py_block_count(const hy_py_call_t *call, const hy_py_array_t *target, size_t target_blocks,
                       const hy_py_array_t *source, size_t source_blocks, PyObject *size,
                       size_t *count)
{
    if (!hy_py_check_same_dtype(call, target, source))
        return false;
    if (size != Py_None)
        return hy_py_size(call, "size", size, 0, count) &&
               hy_py_check_count(call, target, halyard_bytes(*count, target_blocks)) &&
               hy_py_check_count(call, source, halyard_bytes(*count, source_blocks));

    *count = source_blocks == 1 ? source->count : source->count / source_blocks;
    if (*count * source_blocks != source->count)
        return HY_PY_FAIL(call, PyExc_ValueError,
                          "%s has %zu elements, which do not divide among %zu PEs; slice it, or "
                          "pass size",
                          source->name, source->count, source_blocks);
    if (*count * target_blocks != target->count)
        return HY_PY_FAIL(call, PyExc_ValueError,
                          "%s has %zu elements, but the %zu of %s make %zu; slice one of them, or "
                          "pass size",
                          target->name, target->count, source->count, source->name,
                          *count * target_blocks);
    return target_blocks != source_blocks || check_same_shape(call, target, source);
}
