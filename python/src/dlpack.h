/* Arrays that are exported through DLPack. */
#ifndef HY_PY_DLPACK_H
#define HY_PY_DLPACK_H

#include "call.h"

/* Returns 1 if the object says that it is in host memory, 0 if not, and -1 with an exception. */
int hy_py_dlpack_is_on_host(PyObject *object);

/*
 * Fills in the array but for its name and count. `*strides` count elements, and may be NULL.
 * Returns false with the exporter's exception.
 */
bool hy_py_dlpack_import(PyObject *object, hy_py_array_t *array, const Py_ssize_t **strides);

#endif
