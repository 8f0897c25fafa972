#include "stream.h"

#include "array.h"
#include "driver.h"

/* The arrays of one call, and an event that follows it on its stream. */
typedef struct held {
    struct held *next;
    hy_py_stream_t stream;
    void *event;
    PyObject *owners;
} held_t;

/* The GIL guards this list, whose oldest entry is the first. */
static struct {
    held_t *first, **end;
    size_t count, count_after_scan;
} list = {.end = &list.first};

/* PyTorch and CuPy had their own names for the handle before there was a protocol. */
static PyObject *handle_of(PyObject *object)
{
    static const char *const attributes[] = {"cuda_stream", "ptr"};

    if (PyLong_CheckExact(object))
        return Py_NewRef(object);
    for (size_t i = 0; i < sizeof attributes / sizeof *attributes; i++)
        if (PyObject_HasAttrString(object, attributes[i]))
            return PyObject_GetAttrString(object, attributes[i]);

    PyObject *version_and_handle = PyObject_CallMethod(object, "__cuda_stream__", NULL);
    PyObject *handle = version_and_handle ? PySequence_GetItem(version_and_handle, 1) : NULL;
    Py_XDECREF(version_and_handle);
    return handle;
}

typedef struct {
    hy_py_call_t *call;
    void *context;
} query_t;

static int describe_stream(void *argument)
{
    query_t *query = argument;
    int status = 0;
    const int result = hy_py_driver.cuStreamIsCapturing(query->call->stream, &status);

    query->call->is_captured = status != 0;
    return result != 0 || status != 0
               ? result
               : hy_py_driver.cuStreamGetCtx(query->call->stream, &query->context);
}

bool hy_py_stream_parse(hy_py_call_t *call, PyObject *object)
{
    PyObject *handle = handle_of(object);
    query_t query = {call, hy_py_driver.context};

    call->has_stream = true;
    call->stream = handle ? (hy_py_stream_t)PyLong_AsSize_t(handle) : NULL;
    Py_XDECREF(handle);
    if (PyErr_Occurred())
        return HY_PY_FAIL(call, PyExc_TypeError,
                          "stream is %R; pass a stream of PyTorch or CuPy, or a cudaStream_t as an "
                          "integer",
                          object);
    return hy_py_check_attached(call, "stream") &&
           hy_py_check_cuda(call, hy_py_driver_run(describe_stream, &query)) &&
           (query.context == hy_py_driver.context ||
            HY_PY_FAIL(call, PyExc_ValueError, "stream is another GPU's; pass one of GPU %d",
                       hy_py_driver.device));
}

typedef struct {
    bool scans_all; /* Otherwise it stops at the first call that has not been passed. */
    held_t *passed;
} scan_t;

static int unlink_passed(void *argument)
{
    scan_t *scan = argument;

    for (held_t **link = &list.first, *held; (held = *link);) {
        int result = hy_py_driver.cuEventQuery(held->event);

        if (result == HY_PY_CUDA_NOT_READY) {
            if (!scan->scans_all)
                break;
            link = &held->next;
            continue;
        }
        if (result != 0 || (result = hy_py_driver.cuEventDestroy(held->event)) != 0)
            return result;
        *link = held->next;
        if (!*link)
            list.end = link;
        list.count--;
        held->next = scan->passed;
        scan->passed = held;
    }
    if (scan->scans_all)
        list.count_after_scan = list.count;
    return 0;
}

/* Dropping an array can run any Python code, so the list is put in order first. */
static bool release(const hy_py_call_t *call, bool scans_all)
{
    scan_t scan = {scans_all, NULL};
    const int result = list.first ? hy_py_driver_run(unlink_passed, &scan) : 0;

    for (held_t *held; (held = scan.passed); PyMem_Free(held)) {
        scan.passed = held->next;
        Py_DECREF(held->owners);
    }
    return hy_py_check_cuda(call, result);
}

bool hy_py_stream_release(const hy_py_call_t *call)
{
    return release(call, true);
}

static int record_event(void *argument)
{
    held_t *held = argument;
    const int result = hy_py_driver.cuEventCreate(&held->event, HY_PY_EVENT_NO_TIMING);

    return result != 0 ? result : hy_py_driver.cuEventRecord(held->event, held->stream);
}

/* The work is already enqueued, so after a failure the arrays are kept for good. */
bool hy_py_stream_hold(hy_py_call_t *call)
{
    if (call->is_captured || call->array_count == 0)
        return true;

    held_t entry = {.stream = call->stream, .owners = hy_py_array_owners(call)};
    if (!entry.owners || !hy_py_driver_wait(call, record_event, &entry))
        return false;

    held_t *held = PyMem_Malloc(sizeof *held);
    if (!held)
        return PyErr_NoMemory() != NULL;
    *held = entry;
    *list.end = held;
    list.end = &held->next;
    list.count++;

    /* A stream that waits for long must not keep the arrays of the others. */
    return release(call, list.count > 2 * list.count_after_scan + 8);
}
