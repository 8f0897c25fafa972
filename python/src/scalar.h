/* Arguments that are numbers. Each function returns false or NULL once it has raised. */
#ifndef HY_PY_SCALAR_H
#define HY_PY_SCALAR_H

#include "call.h"

/* One element of 32 or 64 bits. */
typedef union {
    int32_t int32;
    uint32_t uint32;
    int64_t int64;
    uint64_t uint64;
    float float32;
    double float64;
} hy_py_scalar_t;

bool hy_py_integer(const hy_py_call_t *call, const char *name, PyObject *object, long least,
                   long most, long *value);
bool hy_py_int(const hy_py_call_t *call, const char *name, PyObject *object, int least, int most,
               int *value);
bool hy_py_size(const hy_py_call_t *call, const char *name, PyObject *object, long least,
                size_t *value);

/* One of the constants from `first` to `last`, which `choices` names. */
bool hy_py_constant(const hy_py_call_t *call, const char *name, PyObject *object, int first,
                    int last, const char *choices, int *value);

/* `type` is an integer of 32 or 64 bits, float or double. */
bool hy_py_scalar(const hy_py_call_t *call, const char *name, PyObject *object, int type,
                  hy_py_scalar_t *value);
PyObject *hy_py_scalar_object(int type, hy_py_scalar_t value);

/* A sequence of `count` numbers of a type that hy_py_scalar takes, as an array of the call's. */
void *hy_py_scalars(hy_py_call_t *call, const char *name, PyObject *sequence, int type,
                    size_t count);

/* Zeroed memory that is freed when the call returns. It takes the place of one array. */
void *hy_py_scratch(hy_py_call_t *call, size_t count, size_t size);

PyObject *hy_py_size_list(const size_t *sizes, size_t count);

#endif
