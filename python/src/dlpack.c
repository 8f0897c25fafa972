#include "dlpack.h"

#include "types.h"

/* DLPack's ABI, versions 0 and 1. */
enum { DEVICE_CPU = 1, DEVICE_CUDA = 2, DEVICE_CUDA_HOST = 3, DEVICE_CUDA_MANAGED = 13 };
enum { FLAG_READ_ONLY = 1, FLAG_IS_COPY = 2 };
enum { CODE_FLOAT = 2, CODE_COMPLEX = 5 };

typedef struct {
    char *data;
    int32_t device_type, device_id, ndim;
    uint8_t code, bits;
    uint16_t lanes;
    const Py_ssize_t *shape, *strides;
    uint64_t byte_offset;
} tensor_t;

typedef struct versioned_tensor {
    uint32_t major, minor;
    void *manager;
    void (*deleter)(struct versioned_tensor *self);
    uint64_t flags;
    tensor_t tensor;
} versioned_tensor_t;

/* The start of a DLPackExchangeAPI, with which a type exports from C. */
typedef struct {
    uint32_t major, minor;
    void *previous, *allocate;
    int (*export_without_sync)(void *object, versioned_tensor_t **tensor);
} exchange_api_t;

#define VERSIONED "dltensor_versioned"

_Static_assert(sizeof(Py_ssize_t) == sizeof(int64_t), "DLPack's extents have 64 bits");

static int device_of(int type, int number)
{
    if (type == DEVICE_CUDA || type == DEVICE_CUDA_MANAGED)
        return number;
    return type == DEVICE_CPU || type == DEVICE_CUDA_HOST ? HY_PY_ON_HOST : HY_PY_ON_OTHER_DEVICE;
}

bool hy_py_dlpack_locate(PyObject *object, int *device)
{
    PyObject *pair = PyObject_CallMethod(object, "__dlpack_device__", NULL);
    int type, number;
    const bool is_known = pair && PyArg_Parse(pair, "(ii)", &type, &number);

    Py_XDECREF(pair);
    if (is_known)
        *device = device_of(type, number);
    return is_known;
}

/* A subclass may keep its data elsewhere, so only the type that defines the API is asked. */
static const exchange_api_t *exchange_api_of(PyTypeObject *type)
{
    static PyObject *latest_type;
    static const exchange_api_t *latest;

    if ((PyObject *)type == latest_type)
        return latest;

    PyObject *members = PyObject_GetAttrString((PyObject *)type, "__dict__");
    PyObject *capsule =
        members ? PyMapping_GetItemString(members, "__dlpack_c_exchange_api__") : NULL;
    const exchange_api_t *api =
        capsule ? PyCapsule_GetPointer(capsule, "dlpack_exchange_api") : NULL;

    Py_XDECREF(capsule);
    Py_XDECREF(members);
    if (!api || api->major != 1)
        return NULL;

    PyObject *former = latest_type;
    latest_type = Py_NewRef((PyObject *)type);
    latest = api;
    Py_XDECREF(former);
    return api;
}

/* Asks for an attribute of PyTorch's tensors, or calls a method. `*name` keeps the string. */
static bool is_true(PyObject *object, PyObject **name, const char *text, bool is_method)
{
    if (!*name)
        *name = PyUnicode_InternFromString(text);

    PyObject *flag = !*name      ? NULL
                     : is_method ? PyObject_CallMethodObjArgs(object, *name, NULL)
                                 : PyObject_GetAttr(object, *name);
    Py_XDECREF(flag);
    PyErr_Clear();
    return flag == Py_True;
}

static void delete_tensor(versioned_tensor_t *versioned)
{
    if (versioned->deleter)
        versioned->deleter(versioned);
}

static void delete_contents(PyObject *capsule)
{
    delete_tensor(PyCapsule_GetPointer(capsule, VERSIONED));
}

/* Only PyTorch's __dlpack__ refuses tensors that need gradients, or are conjugated lazily. */
PyObject *hy_py_dlpack_exchange(PyObject *object, int *device)
{
    static PyObject *name;
    const exchange_api_t *api = exchange_api_of(Py_TYPE(object));
    versioned_tensor_t *versioned;
    PyObject *capsule = NULL;

    if (api && !is_true(object, &name, "requires_grad", false) &&
        api->export_without_sync(object, &versioned) == 0) {
        if (versioned->major == 1 && versioned->tensor.code != CODE_COMPLEX) {
            *device = device_of(versioned->tensor.device_type, versioned->tensor.device_id);
            capsule = PyCapsule_New(versioned, VERSIONED, delete_contents);
        }
        if (!capsule)
            delete_tensor(versioned);
    }
    PyErr_Clear();
    return capsule;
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
    static PyObject *name;
    const tensor_t *tensor;

    if (!array->capsule)
        array->capsule = export_capsule(object, array->is_on_gpu, stream);
    if (!array->capsule)
        return false;
    array->is_read_only = false;
    if (PyCapsule_IsValid(array->capsule, VERSIONED)) {
        const versioned_tensor_t *versioned = PyCapsule_GetPointer(array->capsule, VERSIONED);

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
    /* PyTorch exports z.conj().imag with the wrong sign. */
    if (tensor->code == CODE_FLOAT && is_true(object, &name, "is_neg", true))
        return refuse("it is negated lazily, which resolve_neg mends");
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
