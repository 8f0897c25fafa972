/* Array arguments, and the checks on them. Each function returns false or NULL once it has raised.
 */
#ifndef HY_PY_ARRAY_H
#define HY_PY_ARRAY_H

#include "call.h"
#include "types.h"

/* What a call needs of an array. */
enum {
    HY_PY_READ = 0,
    HY_PY_WRITE = 1,
    HY_PY_SYMMETRIC = 2,
    HY_PY_ALIGNED = 4,
    HY_PY_SINGLE = 8,
    HY_PY_FOR_KERNELS = 16, /* The GPU can address it. */
    HY_PY_NO_WAIT = 32      /* See below. */
};

/*
 * Without a stream, this waits for the work that the library of a GPU array has enqueued. It does
 * not with HY_PY_NO_WAIT, nor if the array must be symmetric, which others update anyway.
 */
hy_py_array_t *hy_py_array(hy_py_call_t *call, const char *name, PyObject *object, int needs);

/* A new reference that keeps the array's memory in place after the call. */
PyObject *hy_py_array_owner(const hy_py_array_t *array);

/* A tuple of those for all the call's arrays. */
PyObject *hy_py_array_owners(const hy_py_call_t *call);

/* The dtype's name, or else its format. */
const char *hy_py_array_dtype(const hy_py_array_t *array);

bool hy_py_array_is_symmetric(const hy_py_array_t *array);

bool hy_py_check_same_dtype(const hy_py_call_t *call, const hy_py_array_t *one,
                            const hy_py_array_t *other);

/* `choices` names the dtypes for which `is_accepted` is true. */
bool hy_py_check_dtype(const hy_py_call_t *call, const hy_py_array_t *array, bool is_accepted,
                       const char *choices);

/* The array has at least `count` elements. */
bool hy_py_check_count(const hy_py_call_t *call, const hy_py_array_t *array, size_t count);

/* The first `count` elements of the two are the same memory, or do not overlap. */
bool hy_py_check_overlap(const hy_py_call_t *call, const hy_py_array_t *one,
                         const hy_py_array_t *other, size_t count);

/*
 * Checks the dtypes and finds the elements in a block, where the two arrays hold so many blocks.
 * That is `size`, or if that is None what fills both arrays exactly.
 */
bool hy_py_block_count(const hy_py_call_t *call, const hy_py_array_t *target, size_t target_blocks,
                       const hy_py_array_t *source, size_t source_blocks, PyObject *size,
                       size_t *count);

#endif
