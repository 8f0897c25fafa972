/* Arrays that are exported through DLPack. */
#ifndef HY_PY_DLPACK_H
#define HY_PY_DLPACK_H

#include "call.h"

/* Where the object says that it is, if not on the CUDA GPU of some number. */
enum { HY_PY_ON_HOST = -1, HY_PY_ON_OTHER_DEVICE = -2 };

/* Returns false with the exporter's exception. */
bool hy_py_dlpack_locate(PyObject *object, int *device);

/*
 * Exports without running Python code, and orders nothing on the GPU. Returns the capsule, or NULL
 * and no exception if the object must be asked in the ordinary way.
 */
PyObject *hy_py_dlpack_exchange(PyObject *object, int *device);

/* As the `stream` below, this asks the exporter to order nothing. */
enum { HY_PY_NO_STREAM = -1 };

/*
 * Fills in the array but for its name and count. `*strides` count elements, and may be NULL.
 * Unless the array has its capsule already, the exporter of one that `is_on_gpu` lets `stream` wait
 * for the work that it has enqueued. Returns false with the exporter's exception.
 */
bool hy_py_dlpack_import(PyObject *object, intptr_t stream, hy_py_array_t *array,
                         const Py_ssize_t **strides);

#endif
