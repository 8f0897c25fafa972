#include "strides.h"

#include "array.h"
#include "scalar.h"

static size_t blocks_in(const hy_py_array_t *array, size_t stride, size_t bsize)
{
    return array->count < bsize ? 0 : (array->count - bsize) / stride + 1;
}

/* The bound keeps a stride in bytes within a ptrdiff_t. */
static bool parse_stride(const hy_py_call_t *call, const char *name, PyObject *object, size_t bsize,
                         size_t size, size_t *stride)
{
    long value;
    const bool is_valid =
        hy_py_integer(call, name, object, (long)bsize, LONG_MAX / (long)(size + 1), &value);

    *stride = (size_t)value;
    return is_valid;
}

bool hy_py_strides(const hy_py_call_t *call, const hy_py_array_t *target,
                   const hy_py_array_t *source, PyObject *const *args, size_t shares,
                   hy_py_strides_t *strides)
{
    if (!hy_py_check_same_dtype(call, target, source) ||
        !parse_stride(call, "tst", args[0], strides->bsize, target->size, &strides->target) ||
        !parse_stride(call, "sst", args[1], strides->bsize, source->size, &strides->source))
        return false;

    const size_t in_target = blocks_in(target, strides->target, strides->bsize) / shares;
    const size_t in_source = blocks_in(source, strides->source, strides->bsize) / shares;
    if (args[2] == Py_None) {
        strides->nblocks = in_source;
        return in_target == in_source ||
               HY_PY_FAIL(call, PyExc_ValueError,
                          "at these strides target holds %zu and source %zu; slice one of them, "
                          "or pass size",
                          in_target, in_source);
    }
    return hy_py_size(call, "size", args[2], 0, &strides->nblocks) &&
           ((strides->nblocks <= in_target && strides->nblocks <= in_source) ||
            HY_PY_FAIL(call, PyExc_ValueError,
                       "size is %zu, but at these strides target holds %zu and source %zu; lower "
                       "size or the strides",
                       strides->nblocks, in_target, in_source));
}
