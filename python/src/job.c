/* Starting, ending and asking about the job. */
#include "functions.h"
#include "interrupt.h"
#include "scalar.h"

typedef struct {
    PyObject *function;
    int npes;
} allgather_t;

/* The library ends the job if this fails, so the exception is shown here. */
static int allgather(const void *mine, void *all, size_t bytes, void *context)
{
    const allgather_t *group = context;
    const PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *own = PyBytes_FromStringAndSize(mine, (Py_ssize_t)bytes);
    PyObject *joined = own ? PyObject_CallFunctionObjArgs(group->function, own, NULL) : NULL;
    const size_t total = bytes * (size_t)group->npes;
    const bool is_complete = joined && PyBytes_Size(joined) == (Py_ssize_t)total;

    if (is_complete)
        memcpy(all, PyBytes_AsString(joined), total);
    else if (PyErr_Occurred())
        PyErr_WriteUnraisable(group->function);
    Py_XDECREF(joined);
    Py_XDECREF(own);
    PyGILState_Release(gil);
    return !is_complete;
}

static PyObject *finish_init(const hy_py_call_t *call, int status)
{
    if (!hy_py_check_status(call, status))
        return NULL;
    hy_py_job.pe = shmem_my_pe();
    return hy_py_none();
}

static PyObject *init(hy_py_call_t *call, PyObject *const *args)
{
    (void)args;
    HY_PY_WITHOUT_GIL(call, shmem_init());
    return finish_init(call, 0);
}

static bool parse_rank(const hy_py_call_t *call, PyObject *const *args, int *pe, int *npes)
{
    return hy_py_int(call, "npes", args[1], 1, INT_MAX, npes) &&
           hy_py_int(call, "pe", args[0], 0, *npes - 1, pe);
}

static PyObject *init_attr(hy_py_call_t *call, PyObject *const *args)
{
    allgather_t group = {args[2], 0};
    shmemx_init_attr_t attr = {sizeof attr, 0, 0, allgather, &group};
    int status;

    if (!parse_rank(call, args, &attr.pe, &attr.npes))
        return NULL;
    group.npes = attr.npes;
    HY_PY_WITHOUT_GIL(call, status = shmemx_init_attr(&attr));
    return finish_init(call, status);
}

static PyObject *get_unique_id(hy_py_call_t *call, PyObject *const *args)
{
    shmemx_unique_id_t id;
    int status;

    (void)args;
    HY_PY_WITHOUT_GIL(call, status = shmemx_get_unique_id(&id));
    return hy_py_check_status(call, status) ? PyBytes_FromStringAndSize(id.bytes, sizeof id) : NULL;
}

static PyObject *init_unique_id(hy_py_call_t *call, PyObject *const *args)
{
    shmemx_unique_id_t id;
    int pe, npes, status;

    if (!parse_rank(call, args, &pe, &npes))
        return NULL;
    if (PyBytes_Size(args[2]) != sizeof id) {
        hy_py_raise(call, PyExc_ValueError,
                    "unique_id is not an ID; pass the bytes that get_unique_id returned");
        return NULL;
    }
    memcpy(id.bytes, PyBytes_AsString(args[2]), sizeof id);
    HY_PY_WITHOUT_GIL(call, status = shmemx_init_unique_id(&id, pe, npes));
    return finish_init(call, status);
}

static PyObject *stop(hy_py_call_t *call, PyObject *const *args)
{
    (void)call;
    (void)args;
    hy_py_job.pe = -1;
    return hy_py_none();
}

static PyObject *finalize(hy_py_call_t *call, PyObject *const *args)
{
    (void)args;
    HY_PY_WITHOUT_GIL(call, shmem_finalize());
    return hy_py_none();
}

static PyObject *global_exit(hy_py_call_t *call, PyObject *const *args)
{
    int status;

    if (hy_py_int(call, "status", args[0], INT_MIN, INT_MAX, &status))
        shmem_global_exit(status);
    return NULL;
}

static PyObject *pcontrol(hy_py_call_t *call, PyObject *const *args)
{
    int level;

    if (!hy_py_int(call, "level", args[0], INT_MIN, INT_MAX, &level))
        return NULL;
    shmem_pcontrol(level);
    return hy_py_none();
}

static PyObject *blocked_calls(hy_py_call_t *call, PyObject *const *args)
{
    (void)call;
    (void)args;
    return PyLong_FromLong(hy_py_job.blocked_calls);
}

static PyObject *watch_interrupts(hy_py_call_t *call, PyObject *const *args)
{
    hy_py_scalar_t thread;

    if (!hy_py_scalar(call, "thread", args[0], SHMEMX_TYPE_UINT64, &thread))
        return NULL;
    if (hy_py_interrupt_install((pthread_t)thread.uint64))
        return hy_py_none();
    hy_py_raise(call, PyExc_OSError, "cannot handle Ctrl-C: %s; raise ulimit -i", strerror(errno));
    return NULL;
}

static PyObject *fail(hy_py_call_t *call, PyObject *const *args)
{
    hy_py_raise(call, args[0], "%S", args[1]);
    return NULL;
}

const hy_py_function_t hy_py_job_functions[] = {
    {"init", init, 0, HY_PY_ANY_TIME},
    {"init_attr", init_attr, 3, HY_PY_ANY_TIME},
    {"get_unique_id", get_unique_id, 0, HY_PY_ANY_TIME},
    {"init_unique_id", init_unique_id, 3, HY_PY_ANY_TIME},
    {"stop", stop, 0, HY_PY_ANY_TIME},
    {"finalize", finalize, 0, HY_PY_ANY_TIME},
    {"global_exit", global_exit, 1, HY_PY_IN_JOB},
    {"pcontrol", pcontrol, 1, HY_PY_IN_JOB},
    {"blocked_calls", blocked_calls, 0, HY_PY_ANY_TIME},
    {"watch_interrupts", watch_interrupts, 1, HY_PY_ANY_TIME},
    {"fail", fail, 2, HY_PY_ANY_TIME},
    {0},
};
