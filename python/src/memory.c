/* Symmetric blocks, by their addresses. _memory.py decides when one can be freed. */
#include "array.h"
#include "freed.h"
#include "functions.h"
#include "handle.h"
#include "scalar.h"

static PyObject *allocate(hy_py_call_t *call, PyObject *const *args)
{
    size_t bytes;
    int space;
    void *block;

    if (!hy_py_int(call, "space", args[0], SHMEMX_SPACE_HOST, SHMEMX_SPACE_DEVICE, &space) ||
        !hy_py_size(call, "the size in bytes", args[1], 1, &bytes))
        return NULL;
    HY_PY_WITHOUT_GIL(call, block = args[2] == Py_True ? shmemx_space_calloc(space, bytes, 1)
                                                       : shmemx_space_malloc(space, bytes));
    if (block)
        return PyLong_FromVoidPtr(block);
    (void)hy_py_check_status(call, shmemx_space_available(space) ? SHMEMX_ERROR_NO_MEMORY
                                                                 : SHMEMX_ERROR_NO_GPU);
    return NULL;
}

static PyObject *mark_freed(hy_py_call_t *call, PyObject *const *args)
{
    size_t block, bytes;

    if (!hy_py_size(call, "block", args[0], 1, &block) ||
        !hy_py_size(call, "bytes", args[1], 1, &bytes))
        return NULL;
    return hy_py_freed_add((char *)block, bytes) ? hy_py_none() : PyErr_NoMemory();
}

static PyObject *free_block(hy_py_call_t *call, PyObject *const *args)
{
    size_t block;

    if (!hy_py_size(call, "block", args[0], 1, &block))
        return NULL;
    hy_py_freed_remove((char *)block);
    HY_PY_WITHOUT_GIL(call, shmem_free((void *)block));
    return hy_py_none();
}

static PyObject *is_symmetric(hy_py_call_t *call, PyObject *const *args)
{
    const hy_py_array_t *array = hy_py_array(call, "addr", args[0], HY_PY_NO_WAIT);

    return array ? PyBool_FromLong(hy_py_array_is_symmetric(array)) : NULL;
}

/* Returns the array's address and its size in bytes. */
static PyObject *locate(hy_py_call_t *call, PyObject *const *args)
{
    const hy_py_array_t *array = hy_py_array(call, "a", args[0], HY_PY_NO_WAIT);

    return array ? Py_BuildValue("kk", (uintptr_t)array->address, array->count * array->size)
                 : NULL;
}

static PyObject *ptr(hy_py_call_t *call, PyObject *const *args)
{
    const hy_py_array_t *target = hy_py_array(call, "target", args[0], HY_PY_SYMMETRIC);
    hy_py_peer_t peer;

    if (!target || !hy_py_peer(call, args[1], Py_None, &peer))
        return NULL;
    return PyLong_FromVoidPtr(shmem_ptr(target->address, peer.pe));
}

const hy_py_function_t hy_py_memory_functions[] = {
    {"allocate", allocate, 3, HY_PY_IN_JOB},
    {"mark_freed", mark_freed, 2, HY_PY_IN_JOB},
    {"free", free_block, 1, HY_PY_ANY_TIME},
    {"is_symmetric", is_symmetric, 1, HY_PY_IN_JOB},
    {"locate", locate, 1, HY_PY_IN_JOB},
    {"ptr", ptr, 2, HY_PY_IN_JOB},
    {0},
};
