#include "dlpack.h"

#include "types.h"

/* DLPack's ABI, versions 0 and 1. */
enum { DEVICE_CPU = 1, DEVICE_CUDA_HOST = 3, FLAG_READ_ONLY = 1, FLAG_IS_COPY = 2 };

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

int hy_py_dlpack_is_on_host(PyObject *object)
{
    PyObject *device = PyObject_CallMethod(object, "__dlpack_device__", NULL);
    PyObject *type = device ? PySequence_GetItem(device, 0) : NULL;
    const long number = type ? PyLong_AsLong(type) : -1;

    Py_XDECREF(type);
    Py_XDECREF(device);
    return PyErr_Occurred() ? -1 : number == DEVICE_CPU || number == DEVICE_CUDA_HOST;
}

/* The protocol says that an exporter of version 0 refuses the keywords with TypeError. */
static PyObject *export_capsule(PyObject *object)
{
    PyObject *method = PyObject_GetAttrString(object, "__dlpack__");
    PyObject *args = method ? PyTuple_New(0) : NULL;
    PyObject *keywords =
        args ? Py_BuildValue("{s(ii)sO}", "max_version", 1, 0, "copy", Py_False) : NULL;
    PyObject *capsule = keywords ? PyObject_Call(method, args, keywords) : NULL;

    if (keywords && !capsule && PyErr_ExceptionMatches(PyExc_TypeError)) {
        PyErr_Clear();
        capsule = PyObject_CallNoArgs(method);
    }
    Py_XDECREF(keywords);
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
bool hy_py_dlpack_import(PyObject *object, hy_py_array_t *array, const Py_ssize_t **strides)
{
    const tensor_t *tensor;

    array->capsule = export_capsule(object);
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
