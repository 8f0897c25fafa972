/*
 * CPython's stable ABI as of 3.10, so that one build serves every later release. Formats with # are
 * not used: compiled with the headers of 3.13, they fail in earlier releases.
 */
#ifndef HY_PY_CPYTHON_H
#define HY_PY_CPYTHON_H

#define Py_LIMITED_API 0x030A0000
#include <Python.h>

/* The buffer protocol joined the stable ABI in 3.11. 3.10 exports it too, with the same layout. */
typedef struct {
    void *buf;
    PyObject *obj;
    Py_ssize_t len, itemsize;
    int readonly, ndim;
    char *format;
    Py_ssize_t *shape, *strides, *suboffsets;
    void *internal;
} Py_buffer;

enum { PyBUF_RECORDS_RO = 0x1c };

PyAPI_FUNC(int) PyObject_CheckBuffer(PyObject *object);
PyAPI_FUNC(int) PyObject_GetBuffer(PyObject *object, Py_buffer *view, int flags);
PyAPI_FUNC(void) PyBuffer_Release(Py_buffer *view);

/* The Py_RETURN_NONE of newer headers takes no reference, which 3.10 and 3.11 need. */
static inline PyObject *hy_py_none(void)
{
    return Py_NewRef(Py_None);
}

#endif
