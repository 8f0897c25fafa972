/*
 * For the torch.distributed backend: collectives on plain addresses, and the order of streams. The
 * backend checks its tensors and keeps them alive, which is much quicker than exporting them.
 */
#include "collective.h"
#include "driver.h"
#include "functions.h"
#include "scalar.h"

typedef struct {
    shmem_team_t team;
    char *target, *source;
    size_t count;
} operands_t;

static bool parse_address(const hy_py_call_t *call, PyObject *object, void *address)
{
    size_t number;

    if (!hy_py_size(call, "an address", object, 0, &number))
        return false;
    memcpy(address, &number, sizeof number);
    return true;
}

/* `args` has team, stream, target, source and count. */
static bool parse_operands(hy_py_call_t *call, PyObject *const *args, operands_t *operands)
{
    call->has_stream = args[1] != Py_None;
    return hy_py_team(call, args[0], &operands->team) &&
           (!call->has_stream || parse_address(call, args[1], &call->stream)) &&
           parse_address(call, args[2], &operands->target) &&
           parse_address(call, args[3], &operands->source) &&
           hy_py_size(call, "count", args[4], 0, &operands->count);
}

static PyObject *reduce_at(hy_py_call_t *call, PyObject *const *args)
{
    operands_t o;
    hy_py_reduction_t how;

    if (!parse_operands(call, args, &o) ||
        !hy_py_int(call, "kind", args[5], HY_PY_REDUCE, HY_PY_REDUCE_SCATTER, &how.kind) ||
        !hy_py_int(call, "type", args[6], SHMEMX_TYPE_INT8, SHMEMX_TYPE_COMPLEXD, &how.type) ||
        !hy_py_int(call, "op", args[7], SHMEMX_OP_SUM, SHMEMX_OP_XOR, &how.op))
        return NULL;
    return hy_py_reduce(call, o.team, o.target, o.source, o.count, how);
}

static PyObject *exchange_at(hy_py_call_t *call, PyObject *const *args)
{
    operands_t o;
    int kind, root;

    if (!parse_operands(call, args, &o) ||
        !hy_py_int(call, "kind", args[5], HY_PY_BROADCAST, HY_PY_ALLTOALL, &kind) ||
        !hy_py_int(call, "root", args[6], 0, shmem_team_n_pes(o.team) - 1, &root))
        return NULL;
    return hy_py_exchange(call, o.team, o.target, o.source, o.count, kind, root);
}

/* After the operands come the element's size and the counts, which those received replace. */
static PyObject *alltoallv_at(hy_py_call_t *call, PyObject *const *args)
{
    operands_t o;
    size_t size, *counts;
    int status;

    if (!parse_operands(call, args, &o) || !hy_py_size(call, "size", args[5], 1, &size) ||
        !parse_address(call, args[6], &counts))
        return NULL;
    HY_PY_WITHOUT_GIL(
        call,
        status = call->has_stream
                     ? shmemx_alltoallv_on_stream(o.team, o.target, o.count, counts, o.source,
                                                  counts, size, call->stream)
                     : shmemx_alltoallv(o.team, o.target, o.count, counts, o.source, counts, size));
    return hy_py_collective_result(call, status);
}

typedef struct {
    hy_py_stream_t stream;
    uint64_t *words;
    const uint64_t *values;
    size_t count;
} upload_t;

static int enqueue_writes(void *argument)
{
    const upload_t *upload = argument;
    hy_py_memop_t batch[HY_PY_MOST_MEMOPS];
    int result = 0;

    for (size_t i = 0; i < upload->count && result == 0;) {
        unsigned length = 0;

        for (; length < HY_PY_MOST_MEMOPS && i < upload->count; i++)
            batch[length++] = (hy_py_memop_t){.operation = HY_PY_MEMOP_WRITE_64,
                                              .address = (uintptr_t)&upload->words[i],
                                              .value = upload->values[i]};
        result = hy_py_driver.cuStreamBatchMemOp(upload->stream, length, batch, 0);
    }
    return result;
}

/* Unlike a copy, these writes need no host memory that outlives the call, or its CUDA graph. */
static PyObject *write_words(hy_py_call_t *call, PyObject *const *args)
{
    upload_t upload;

    if (!parse_address(call, args[0], &upload.stream) ||
        !parse_address(call, args[1], &upload.words) ||
        !hy_py_size(call, "count", args[2], 1, &upload.count))
        return NULL;
    upload.values = hy_py_scalars(call, "values", args[3], SHMEMX_TYPE_UINT64, upload.count);
    return upload.values && hy_py_driver_wait(call, enqueue_writes, &upload) ? hy_py_none() : NULL;
}

/* CUDA allows no dependency between a stream that is being captured and one that is not. */
static int wait_for_stream(void *argument)
{
    const hy_py_stream_t *streams = argument;
    int first = 0, second = 0, result = hy_py_driver.cuStreamIsCapturing(streams[0], &first);
    void *event;

    if (result != 0 || (result = hy_py_driver.cuStreamIsCapturing(streams[1], &second)) != 0 ||
        first != second ||
        (result = hy_py_driver.cuEventCreate(&event, HY_PY_EVENT_NO_TIMING)) != 0)
        return result;
    result = hy_py_driver.cuEventRecord(event, streams[0]);
    if (result == 0)
        result = hy_py_driver.cuStreamWaitEvent(streams[1], event, 0);

    const int destroyed = hy_py_driver.cuEventDestroy(event);
    return result != 0 ? result : destroyed;
}

static PyObject *order_streams(hy_py_call_t *call, PyObject *const *args)
{
    hy_py_stream_t streams[2];

    return parse_address(call, args[0], &streams[0]) && parse_address(call, args[1], &streams[1]) &&
                   hy_py_check_attached(call, "a stream") &&
                   hy_py_driver_wait(call, wait_for_stream, streams)
               ? hy_py_none()
               : NULL;
}

const hy_py_function_t hy_py_backend_functions[] = {
    {"reduce_at", reduce_at, 8, HY_PY_IN_JOB},
    {"exchange_at", exchange_at, 7, HY_PY_IN_JOB},
    {"alltoallv_at", alltoallv_at, 7, HY_PY_IN_JOB},
    {"write_words", write_words, 4, HY_PY_IN_JOB},
    {"order_streams", order_streams, 2, HY_PY_IN_JOB},
    {0},
};
