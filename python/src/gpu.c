/* Attaching the GPU, connecting its modules, and waiting for it. */
#include "driver.h"
#include "functions.h"
#include "scalar.h"
#include "stream.h"

/* While the PE has a block on its GPU, the library never follows the program to another. */
static void *first_block;

/* Returns the number of the PE's GPU. */
static PyObject *attach_gpu(hy_py_call_t *call, PyObject *const *args)
{
    int device = -1, status = 0;

    if (args[0] != Py_None && !hy_py_int(call, "device", args[0], 0, INT_MAX, &device))
        return NULL;
    if (hy_py_driver.is_attached)
        return PyLong_FromLong(hy_py_driver.device);
    if (device >= 0)
        HY_PY_WITHOUT_GIL(call, status = shmemx_gpu_select(device));
    if (status == 0 && !first_block)
        HY_PY_WITHOUT_GIL(call, first_block = shmemx_space_malloc(SHMEMX_SPACE_DEVICE, 1));
    if (!hy_py_check_status(call, first_block ? 0 : SHMEMX_ERROR_NO_GPU) ||
        !hy_py_driver_attach(call))
        return NULL;
    return PyLong_FromLong(hy_py_driver.device);
}

static PyObject *attached_gpu(hy_py_call_t *call, PyObject *const *args)
{
    (void)call;
    (void)args;
    return hy_py_driver.is_attached ? PyLong_FromLong(hy_py_driver.device) : hy_py_none();
}

static PyObject *detach_gpu(hy_py_call_t *call, PyObject *const *args)
{
    (void)args;
    hy_py_driver.is_attached = false;
    HY_PY_WITHOUT_GIL(call, shmem_free(first_block));
    first_block = NULL;
    return hy_py_none();
}

typedef struct {
    size_t handle;
    int status;
} module_t;

static int init_in_context(void *argument)
{
    module_t *module = argument;

    module->status = shmemx_module_init((struct CUmod_st *)module->handle);
    return 0;
}

static PyObject *module_init(hy_py_call_t *call, PyObject *const *args)
{
    module_t module = {0};

    return hy_py_size(call, "module", args[0], 1, &module.handle) &&
                   hy_py_check_attached(call, "module") &&
                   hy_py_driver_wait(call, init_in_context, &module) &&
                   hy_py_check_status(call, module.status)
               ? hy_py_none()
               : NULL;
}

static PyObject *module_finalize(hy_py_call_t *call, PyObject *const *args)
{
    size_t handle;

    return hy_py_size(call, "module", args[0], 1, &handle) &&
                   hy_py_check_status(call, shmemx_module_finalize((struct CUmod_st *)handle))
               ? hy_py_none()
               : NULL;
}

static PyObject *release_passed(hy_py_call_t *call, PyObject *const *args)
{
    (void)args;
    return hy_py_stream_release(call) ? hy_py_none() : NULL;
}

static int synchronize_context(void *unused)
{
    (void)unused;
    return hy_py_driver.cuCtxSynchronize();
}

static PyObject *synchronize(hy_py_call_t *call, PyObject *const *args)
{
    if (hy_py_driver.context && !hy_py_driver_wait(call, synchronize_context, NULL))
        return NULL;
    return release_passed(call, args);
}

const hy_py_function_t hy_py_gpu_functions[] = {
    {"attach_gpu", attach_gpu, 1, HY_PY_IN_JOB},
    {"attached_gpu", attached_gpu, 0, HY_PY_ANY_TIME},
    {"detach_gpu", detach_gpu, 0, HY_PY_IN_JOB},
    {"module_init", module_init, 1, HY_PY_IN_JOB},
    {"module_finalize", module_finalize, 1, HY_PY_ANY_TIME},
    {"release_passed", release_passed, 0, HY_PY_IN_JOB},
    {"synchronize", synchronize, 0, HY_PY_IN_JOB},
    {0},
};
