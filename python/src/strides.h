/* The arguments of strided calls. */
#ifndef HY_PY_STRIDES_H
#define HY_PY_STRIDES_H

#include "call.h"

/* All count elements. */
typedef struct {
    size_t target, source, bsize, nblocks;
} hy_py_strides_t;

/*
 * Checks the dtypes and that both arrays hold `nblocks` blocks for each of `shares` PEs. `args` has
 * tst, sst and the number of blocks, where None means as many as both arrays hold. The caller has
 * set `bsize`. Returns false once it has raised.
 */
bool hy_py_strides(const hy_py_call_t *call, const hy_py_array_t *target,
                   const hy_py_array_t *source, PyObject *const *args, size_t shares,
                   hy_py_strides_t *strides);

#endif
