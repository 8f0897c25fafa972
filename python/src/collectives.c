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
    HY_PY_WITHOUT_GIL(call, status = shmem_team_sync(team));
    return hy_py_collective_result(call, status);
}

static PyObject *broadcast(hy_py_call_t *call, PyObject *const *args)
{
    hy_py_collective_t c;
    size_t count;
    int root, status;

    if (!hy_py_collective(call, args, HY_PY_READ, &c) ||
        !hy_py_block_count(call, c.target, 1, c.source, 1, args[3], &count) ||
        !hy_py_int(call, "root", args[4], 0, (int)c.npes - 1, &root))
        return NULL;
    HY_PY_WITHOUT_GIL(call,
                      status = shmem_broadcastmem(c.team, c.target->address, c.source->address,
                                                  count * c.source->size, root));
    return hy_py_collective_result(call, status);
}

/* The target has a block for each member. So has the source of an alltoall. */
static PyObject *exchange_blocks(hy_py_call_t *call, PyObject *const *args, bool is_alltoall)
{
    hy_py_collective_t c;
    size_t count;
    int status;

    if (!hy_py_collective(call, args, HY_PY_READ, &c) ||
        !hy_py_block_count(call, c.target, c.npes, c.source, is_alltoall ? c.npes : 1, args[3],
                           &count))
        return NULL;
    HY_PY_WITHOUT_GIL(call,
                      status = (is_alltoall ? shmem_alltoallmem : shmem_fcollectmem)(
                          c.team, c.target->address, c.source->address, count * c.source->size));
    return hy_py_collective_result(call, status);
}

static PyObject *fcollect(hy_py_call_t *call, PyObject *const *args)
{
    return exchange_blocks(call, args, false);
}

static PyObject *alltoall(hy_py_call_t *call, PyObject *const *args)
{
    return exchange_blocks(call, args, true);
}

static int issue_alltoalls(const hy_py_collective_t *c, const hy_py_strides_t *strides)
{
#define ISSUE(name)                                                                           \
    shmem_##name##_alltoalls(c->team, (void *)c->target->address, (void *)c->source->address, \
                             (ptrdiff_t)strides->target, (ptrdiff_t)strides->source,          \
                             strides->nblocks)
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
        return ISSUE(longdouble);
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
    if (!hy_py_check_dtype(call, c.source, size > 0 && sizeof(long double) % size == 0,
                           "one of 1, 2, 4, 8 or 16 bytes") ||
        !hy_py_strides(call, c.target, c.source, args + 3, c.npes, &strides))
        return NULL;
    HY_PY_WITHOUT_GIL(call, status = issue_alltoalls(&c, &strides));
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
    HY_PY_WITHOUT_GIL(call, status = shmem_size_sum_reduce(c.team, &total, &count, 1));
    if (!hy_py_check_status(call, status) || !check_all_fit(call, &c, total))
        return NULL;
    HY_PY_WITHOUT_GIL(call, status = shmem_collectmem(c.team, c.target->address, c.source->address,
                                                      count * c.source->size));
    return hy_py_check_status(call, status) ? PyLong_FromSize_t(total) : NULL;
}

static PyObject *alltoallv(hy_py_call_t *call, PyObject *const *args)
{
    hy_py_collective_t c;
    size_t sent = 0, arriving;
    int status;

    if (!hy_py_collective(call, args, HY_PY_READ, &c) ||
        !hy_py_check_dtype(call, c.source, c.source->size > 0, "one of at least a byte"))
        return NULL;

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
    {"barrier", barrier, 1, false},
    {"sync", team_sync, 1, false},
    {"broadcast", broadcast, 5, false},
    {"fcollect", fcollect, 4, false},
    {"alltoall", alltoall, 4, false},
    {"alltoalls", alltoalls, 6, false},
    {"collect", collect, 4, false},
    {"alltoallv", alltoallv, 4, false},
    {0},
};
