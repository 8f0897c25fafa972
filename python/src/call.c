#include "call.h"

#include "interrupt.h"
#include "stream.h"

hy_py_job_t hy_py_job = {.pe = -1};

PyObject *hy_py_call(const hy_py_function_t *function, PyObject *const *args, Py_ssize_t nargs)
{
    /* An initializer would clear the arrays too, which is slow. */
    hy_py_call_t call;
    const bool has_stream = function->kind == HY_PY_TAKES_STREAM && nargs == function->arity + 2;

    if (nargs != function->arity + 1 + has_stream)
        return PyErr_Format(PyExc_TypeError, "%s takes the call's name and %d arguments",
                            function->name, function->arity);
    call.name = args[0];
    call.array_count = 0;
    call.has_stream = false;
    if (hy_py_job.pe < 0 && function->kind != HY_PY_ANY_TIME) {
        hy_py_raise(&call, PyExc_RuntimeError,
                    "Halyard is not running in this process; call halyard.init() first");
        return NULL;
    }
    if (has_stream && args[nargs - 1] != Py_None && !hy_py_stream_parse(&call, args[nargs - 1]))
        return NULL;

    PyObject *result = function->body(&call, args + 1);
    if (has_stream && call.has_stream && result && !hy_py_stream_hold(&call))
        Py_CLEAR(result);
    for (int i = 0; i < call.array_count; i++) {
        if (call.arrays[i].view.obj)
            PyBuffer_Release(&call.arrays[i].view);
        Py_XDECREF(call.arrays[i].capsule);
    }
    return result;
}

void hy_py_raise(const hy_py_call_t *call, PyObject *kind, const char *format, ...)
{
    va_list arguments;

    PyErr_Clear();
    va_start(arguments, format);
    PyObject *text = PyUnicode_FromFormatV(format, arguments);
    va_end(arguments);
    if (!text)
        return;
    if (hy_py_job.pe < 0)
        PyErr_Format(kind, "%S: %U", call->name, text);
    else
        PyErr_Format(kind, "PE %d: %S: %U", hy_py_job.pe, call->name, text);
    Py_DECREF(text);
}

bool hy_py_check_status(const hy_py_call_t *call, int status)
{
    PyObject *kind = status == SHMEMX_ERROR_ARGUMENT    ? PyExc_ValueError
                     : status == SHMEMX_ERROR_NO_MEMORY ? PyExc_MemoryError
                                                        : PyExc_RuntimeError;

    return status == 0 ||
           HY_PY_FAIL(call, kind, "%s; one PE has printed the cause and the fix on standard error",
                      shmemx_strerror(status));
}

void hy_py_release_gil(hy_py_call_t *call)
{
    hy_py_job.blocked_calls++;
    call->thread = PyEval_SaveThread();
    hy_py_interrupt_enter();
}

void hy_py_acquire_gil(hy_py_call_t *call)
{
    hy_py_interrupt_leave();
    PyEval_RestoreThread(call->thread);
    hy_py_job.blocked_calls--;
}
