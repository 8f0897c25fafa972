#include "dlpack.h"

#include "types.h"

/* DLPack's ABI, versions 0 and 1. */
enum { DEVICE_CPU = 1, DEVICE_CUDA = 2, DEVICE_CUDA_HOST = 3, DEVICE_CUDA_MANAGED = 13 };
enum { FLAG_READ_ONLY = 1, FLAG_IS_COPY = 2 };

typedef struct {
    char *data;
    int32_t device_type, device_id, ndim;
    uint8_t code, bits;
    uint16_t lanes;
    const Py_ssize_t *shape, *strides;
    uint64_t byte_offset;
} tensor_t;

typedef struct {
    uint32_t major, minor;
    void *manager, *deleter;
    uint64_t flags;
    tensor_t tensor;
} versioned_tensor_t;

_Static_assert(sizeof(Py_ssize_t) == sizeof(int64_t), "DLPack's extents have 64 bits");

bool hy_py_dlpack_locate(PyObject *object, int *device)
{
    PyObject *pair = PyObject_CallMethod(object, "__dlpack_device__", NULL);
    int type;
    const bool is_known = pair && PyArg_Parse(pair, "(ii)", &type, device);

    Py_XDECREF(pair);
    if (is_known && type != DEVICE_CUDA && type != DEVICE_CUDA_MANAGED)
        *device =
            type == DEVICE_CPU || type == DEVICE_CUDA_HOST ? HY_PY_ON_HOST : HY_PY_ON_OTHER_DEVICE;
    return is_known;
}

/* The protocol says that an exporter of version 0 refuses the later keywords with TypeError. */
static PyObject *export_capsule(PyObject *object, bool is_on_gpu, intptr_t stream)
{
    PyObject *method = PyObject_GetAttrString(object, "__dlpack__");
    PyObject *args = method ? PyTuple_New(0) : NULL;
    PyObject *old = !args       ? NULL
                    : is_on_gpu ? Py_BuildValue("{sn}", "stream", stream)
                                : PyDict_New();
    PyObject *all = old ? Py_BuildValue("{s(ii)sO}", "max_version", 1, 0, "copy", Py_False) : NULL;
    PyObject *capsule =
        all && PyDict_Update(all, old) == 0 ? PyObject_Call(method, args, all) : NULL;

    if (all && !capsule && PyErr_ExceptionMatches(PyExc_TypeError)) {
        PyErr_Clear();
        capsule = PyObject_Call(method, args, old);
    }
    Py_XDECREF(all);
    Py_XDECREF(old);
    Py_XDECREF(args);
    Py_XDECREF(method);
    return capsule;
}

static bool refuse(const char *why)
{
    PyErr_SetString(PyExc_BufferError, why);
    return false;
}

/* The capsule keeps its name, so its own destructor calls the exporter's deleter. */
bool hy_py_dlpack_import(PyObject *object, intptr_t stream, hy_py_array_t *array,
                         const Py_ssize_t **strides)
{
    const tensor_t *tensor;

    array->capsule = export_capsule(object, array->is_on_gpu, stream);
    if (!array->capsule)
        return false;
    array->is_read_only = false;
    if (PyCapsule_IsValid(array->capsule, "dltensor_versioned")) {
        const versioned_tensor_t *versioned =
            PyCapsule_GetPointer(array->capsule, "dltensor_versioned");

        if (versioned->major != 1)
            return refuse("its version of DLPack is not 1");
        array->is_read_only = versioned->flags & (FLAG_READ_ONLY | FLAG_IS_COPY);
        tensor = &versioned->tensor;
    } else {
        tensor = PyCapsule_GetPointer(array->capsule, "dltensor");
        if (!tensor)
            return false;
    }
    if (tensor->bits * tensor->lanes % 8 != 0)
        return refuse("its elements are not whole bytes");
    array->address = (char *)((uintptr_t)tensor->data + tensor->byte_offset);
    array->size = (size_t)tensor->bits * tensor->lanes / 8;
    array->type =
        tensor->lanes == 1 ? hy_py_type_of_dlpack(tensor->code, array->size) : SHMEMX_TYPE_BYTE;
    if (array->type == SHMEMX_TYPE_BYTE)
        snprintf(array->dlpack_format, sizeof array->dlpack_format, "dlpack %u:%ux%u", tensor->code,
                 tensor->bits, tensor->lanes);
    array->format = array->dlpack_format;
    array->ndim = tensor->ndim;
    array->shape = tensor->shape;
    *strides = tensor->strides;
    return true;
}
