/* Barriers, and the collectives that only move data. */
#include "collective.h"
#include "functions.h"
#include "scalar.h"
#include "strides.h"

static PyObject *barrier(hy_py_call_t *call, PyObject *const *args)
{
    hy_py_peer_t context;
    shmem_team_t team;
    int status = 0;

    if (!hy_py_team(call, args[0], &team) || !hy_py_context(call, Py_None, &context))
        return NULL;
    if (call->has_stream) {
        HY_PY_WITHOUT_GIL(call, status = shmemx_team_barrier_on_stream(team, call->stream));
        return hy_py_collective_result(call, status);
    }

    PyObject *held = hy_py_take_held(&context);
    if (team == SHMEM_TEAM_WORLD)
        HY_PY_WITHOUT_GIL(call, shmem_barrier_all());
    else
        HY_PY_WITHOUT_GIL(call, status = shmemx_team_barrier(team));
    Py_XDECREF(held);
    return hy_py_collective_result(call, status);
}

static PyObject *team_sync(hy_py_call_t *call, PyObject *const *args)
{
    shmem_team_t team;
    int status;

    if (!hy_py_team(call, args[0], &team))
        return NULL;
    HY_PY_WITHOUT_GIL(call, status = HY_PY_ISSUE(call, team_sync, team));
    return hy_py_collective_result(call, status);
}

PyObject *hy_py_exchange(hy_py_call_t *call, shmem_team_t team, void *target, const void *source,
                         size_t bytes, int kind, int root)
{
    int status;

    hy_py_release_gil(call);
    if (kind == HY_PY_BROADCAST)
        status = HY_PY_ISSUE(call, broadcastmem, team, target, source, bytes, root);
    else if (kind == HY_PY_FCOLLECT)
        status = HY_PY_ISSUE(call, fcollectmem, team, target, source, bytes);
    else
        status = HY_PY_ISSUE(call, alltoallmem, team, target, source, bytes);
    hy_py_acquire_gil(call);
    return hy_py_collective_result(call, status);
}

static PyObject *broadcast(hy_py_call_t *call, PyObject *const *args)
{
    hy_py_collective_t c;
    size_t count;
    int root;

    if (!hy_py_collective(call, args, HY_PY_READ, &c) ||
        !hy_py_block_count(call, c.target, 1, c.source, 1, args[3], &count) ||
        !hy_py_int(call, "root", args[4], 0, (int)c.npes - 1, &root) ||
        !hy_py_check_apart(call, &c, count, count, c.target->address == c.source->address))
        return NULL;
    return hy_py_exchange(call, c.team, c.target->address, c.source->address,
                          count * c.source->size, HY_PY_BROADCAST, root);
}

/* The target has a block for each member. So has the source of an alltoall. */
static PyObject *exchange_blocks(hy_py_call_t *call, PyObject *const *args, bool is_alltoall)
{
    hy_py_collective_t c;
    size_t count;

    if (!hy_py_collective(call, args, HY_PY_READ, &c))
        return NULL;

    const size_t source_blocks = is_alltoall ? c.npes : 1;
    if (!hy_py_block_count(call, c.target, c.npes, c.source, source_blocks, args[3], &count) ||
        !hy_py_check_apart(call, &c, count * c.npes, count * source_blocks,
                           !is_alltoall && hy_py_is_own_block(&c, c.source, c.target, count)))
        return NULL;
    return hy_py_exchange(call, c.team, c.target->address, c.source->address,
                          count * c.source->size, is_alltoall ? HY_PY_ALLTOALL : HY_PY_FCOLLECT, 0);
}

static PyObject *fcollect(hy_py_call_t *call, PyObject *const *args)
{
    return exchange_blocks(call, args, false);
}

static PyObject *alltoall(hy_py_call_t *call, PyObject *const *args)
{
    return exchange_blocks(call, args, true);
}

static int issue_alltoalls(const hy_py_call_t *call, const hy_py_collective_t *c,
                           const hy_py_strides_t *strides)
{
#define ARGUMENTS                                                                                \
    c->team, (void *)c->target->address, (void *)c->source->address, (ptrdiff_t)strides->target, \
        (ptrdiff_t)strides->source, strides->nblocks
#define ISSUE(name) HY_PY_ISSUE(call, name##_alltoalls, ARGUMENTS)
    switch (c->source->size) {
    case sizeof(uint8_t):
        return ISSUE(uint8);
    case sizeof(uint16_t):
        return ISSUE(uint16);
    case sizeof(uint32_t):
        return ISSUE(uint32);
    case sizeof(uint64_t):
        return ISSUE(uint64);
    default:
        return shmem_longdouble_alltoalls(ARGUMENTS);
    }
}

static PyObject *alltoalls(hy_py_call_t *call, PyObject *const *args)
{
    hy_py_collective_t c;
    hy_py_strides_t strides = {.bsize = 1};
    int status;

    if (!hy_py_collective(call, args, HY_PY_READ, &c))
        return NULL;

    const size_t size = c.source->size;
    const size_t largest = call->has_stream ? sizeof(uint64_t) : sizeof(long double);
    if (!hy_py_check_dtype(call, c.source, size > 0 && largest % size == 0,
                           "one of 1, 2, 4 or 8 bytes, or without a stream of 16") ||
        !hy_py_strides(call, c.target, c.source, args + 3, c.npes, &strides) ||
        !hy_py_check_apart(call, &c, c.target->count, c.source->count, false))
        return NULL;
    HY_PY_WITHOUT_GIL(call, status = issue_alltoalls(call, &c, &strides));
    return hy_py_collective_result(call, status);
}

/*
 * Collective. Only the members together know what arrives, so they agree on whether it fits, and
 * then all raise or none does.
 */
static bool check_all_fit(hy_py_call_t *call, const hy_py_collective_t *c, size_t arriving)
{
    size_t excess = arriving > c->target->count ? arriving - c->target->count : 0;
    int status;

    HY_PY_WITHOUT_GIL(call, status = shmem_size_max_reduce(c->team, &excess, &excess, 1));
    return hy_py_check_status(call, status) && hy_py_check_count(call, c->target, arriving) &&
           (excess == 0 || HY_PY_FAIL(call, PyExc_ValueError,
                                      "another PE's target is %zu elements too small; pass a "
                                      "larger array there, or send fewer",
                                      excess));
}

static PyObject *collect(hy_py_call_t *call, PyObject *const *args)
{
    hy_py_collective_t c;
    size_t count, total;
    int status;

    if (!hy_py_collective(call, args, HY_PY_READ, &c))
        return NULL;
    count = c.source->count;
    if (args[3] != Py_None &&
        !(hy_py_size(call, "size", args[3], 0, &count) && hy_py_check_count(call, c.source, count)))
        return NULL;
    if (!hy_py_check_apart(call, &c, c.target->count, count, false))
        return NULL;
    HY_PY_WITHOUT_GIL(call, status = shmem_size_sum_reduce(c.team, &total, &count, 1));
    if (!hy_py_check_status(call, status) || !check_all_fit(call, &c, total))
        return NULL;
    HY_PY_WITHOUT_GIL(call, status = HY_PY_ISSUE(call, collectmem, c.team, c.target->address,
                                                 c.source->address, count * c.source->size));
    return hy_py_check_status(call, status) ? PyLong_FromSize_t(total) : NULL;
}

static const hy_py_array_t *parse_counts(hy_py_call_t *call, const char *name, PyObject *object,
                                         int needs, size_t npes)
{
    const hy_py_array_t *array =
        hy_py_array(call, name, object, needs | HY_PY_ALIGNED | HY_PY_FOR_KERNELS);

    return array &&
                   hy_py_check_dtype(call, array,
                                     array->type == SHMEMX_TYPE_INT64 ||
                                         array->type == SHMEMX_TYPE_UINT64,
                                     "int64 or uint64") &&
                   hy_py_check_count(call, array, npes)
               ? array
               : NULL;
}

/* `args` has counts and received. Only the GPU will know them, so the library checks the sizes. */
static PyObject *alltoallv_on_stream(hy_py_call_t *call, const hy_py_collective_t *c,
                                     PyObject *const *args)
{
    const hy_py_array_t *counts = parse_counts(call, "counts", args[0], HY_PY_READ, c->npes);
    const hy_py_array_t *received =
        counts ? parse_counts(call, "received", args[1], HY_PY_WRITE, c->npes) : NULL;
    int status;

    if (!received || !hy_py_check_apart(call, c, c->target->count, c->source->count, false))
        return NULL;
    HY_PY_WITHOUT_GIL(call, status = shmemx_alltoallv_on_stream(
                                c->team, c->target->address, c->target->count,
                                (size_t *)received->address, c->source->address,
                                (const size_t *)counts->address, c->source->size, call->stream));
    return hy_py_collective_result(call, status);
}

static PyObject *alltoallv(hy_py_call_t *call, PyObject *const *args)
{
    hy_py_collective_t c;
    size_t sent = 0, arriving;
    int status;

    if (!hy_py_collective(call, args, HY_PY_READ, &c) ||
        !hy_py_check_dtype(call, c.source, c.source->size > 0, "one of at least a byte"))
        return NULL;
    if (call->has_stream)
        return alltoallv_on_stream(call, &c, args + 3);
    if (args[4] != Py_None) {
        hy_py_raise(call, PyExc_TypeError,
                    "received is for streams; use the list that is returned");
        return NULL;
    }

    size_t *counts = hy_py_scalars(call, "counts", args[3], SHMEMX_TYPE_UINT64, c.npes);
    if (!counts)
        return NULL;
    for (size_t member = 0; member < c.npes; member++)
        if (__builtin_add_overflow(sent, counts[member], &sent))
            sent = SIZE_MAX;
    if (!hy_py_check_count(call, c.source, sent))
        return NULL;
    HY_PY_WITHOUT_GIL(call, status = shmemx_size_sum_reducescatter(c.team, &arriving, counts, 1));
    if (!hy_py_check_status(call, status) || !check_all_fit(call, &c, arriving))
        return NULL;
    HY_PY_WITHOUT_GIL(call,
                      status = shmemx_alltoallv(c.team, c.target->address, c.target->count, counts,
                                                c.source->address, counts, c.source->size));
    return hy_py_check_status(call, status) ? hy_py_size_list(counts, c.npes) : NULL;
}

const hy_py_function_t hy_py_collective_functions[] = {
    {"barrier", barrier, 1, HY_PY_TAKES_STREAM},
    {"sync", team_sync, 1, HY_PY_TAKES_STREAM},
    {"broadcast", broadcast, 5, HY_PY_TAKES_STREAM},
    {"fcollect", fcollect, 4, HY_PY_TAKES_STREAM},
    {"alltoall", alltoall, 4, HY_PY_TAKES_STREAM},
    {"alltoalls", alltoalls, 6, HY_PY_TAKES_STREAM},
    {"collect", collect, 4, HY_PY_TAKES_STREAM},
    {"alltoallv", alltoallv, 5, HY_PY_TAKES_STREAM},
    {0},
};
