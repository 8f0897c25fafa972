/* One call from Python: its name, the arrays that it holds, its errors and the GIL. */
#ifndef HY_PY_CALL_H
#define HY_PY_CALL_H

#include "cpython.h"

#include <shmemx.h>
#include <stdbool.h>

typedef struct CUstream_st *hy_py_stream_t;

/* A C-contiguous array, which stays valid until the call returns. */
typedef struct {
    const char *name; /* The parameter's. */
    char *address;
    size_t count, size; /* The number of elements, and the bytes in each. */
    int type;
    const char *format; /* It tells apart the types that are SHMEMX_TYPE_BYTE. */
    int ndim;
    const Py_ssize_t *shape;
    bool is_read_only, is_on_gpu;
    Py_buffer view;    /* Its `obj` is NULL for an array that came through DLPack. */
    PyObject *capsule; /* DLPack's, or NULL. */
    char dlpack_format[24];
} hy_py_array_t;

enum { HY_PY_MOST_ARRAYS = 4 };

typedef struct {
    PyObject *name; /* That of the public function. */
    int array_count;
    hy_py_array_t arrays[HY_PY_MOST_ARRAYS];
    PyThreadState *thread;
    bool has_stream, is_captured;
    hy_py_stream_t stream;
} hy_py_call_t;

/* When a function can be called. The last kind also takes a stream or None as a further argument.
 */
typedef enum { HY_PY_IN_JOB, HY_PY_ANY_TIME, HY_PY_TAKES_STREAM } hy_py_function_kind_t;

/* A function of halyard._core. Python passes the call's name, and then `arity` arguments. */
typedef struct {
    const char *name;
    PyObject *(*body)(hy_py_call_t *call, PyObject *const *args);
    int arity;
    hy_py_function_kind_t kind;
} hy_py_function_t;

/* The GIL guards these. */
typedef struct {
    int pe;            /* -1 outside init ... finalize. */
    int blocked_calls; /* Those that have released the GIL. */
} hy_py_job_t;

extern hy_py_job_t hy_py_job;

PyObject *hy_py_call(const hy_py_function_t *function, PyObject *const *args, Py_ssize_t nargs);

/* Raises an exception that names the PE and the call. The format is PyUnicode_FromFormat's. */
void hy_py_raise(const hy_py_call_t *call, PyObject *kind, const char *format, ...);

/* The same, as a false condition. */
#define HY_PY_FAIL(...) (hy_py_raise(__VA_ARGS__), false)

/* Returns true for 0. Otherwise it raises what fits a SHMEMX_ERROR_ code. */
bool hy_py_check_status(const hy_py_call_t *call, int status);

void hy_py_release_gil(hy_py_call_t *call);
void hy_py_acquire_gil(hy_py_call_t *call);

#define HY_PY_WITHOUT_GIL(call, ...) \
    do {                             \
        hy_py_release_gil(call);     \
        __VA_ARGS__;                 \
        hy_py_acquire_gil(call);     \
    } while (0)

/* Calls the routine whose name ends in `name`, in its form for streams if the call has one. */
#define HY_PY_ISSUE(call, name, ...)                                             \
    ((call)->has_stream ? shmemx_##name##_on_stream(__VA_ARGS__, (call)->stream) \
                        : shmem_##name(__VA_ARGS__))

/* The same for a routine that on a CPU takes a context. */
#define HY_PY_ISSUE_ON(call, ctx, name, ...)                                     \
    ((call)->has_stream ? shmemx_##name##_on_stream(__VA_ARGS__, (call)->stream) \
                        : shmem_ctx_##name(ctx, __VA_ARGS__))

#endif
