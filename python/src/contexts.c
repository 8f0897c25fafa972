/* Contexts and ordering. */
#include "functions.h"
#include "handle.h"
#include "scalar.h"

static PyObject *ctx_create(hy_py_call_t *call, PyObject *const *args)
{
    shmem_team_t team;
    shmem_ctx_t ctx;
    int options, status;

    if (!hy_py_team(call, args[0], &team) ||
        !hy_py_constant(call, "options", args[1], 0,
                        SHMEM_CTX_SERIALIZED | SHMEM_CTX_PRIVATE | SHMEM_CTX_NOSTORE,
                        "0, or an OR of CTX_SERIALIZED, CTX_PRIVATE and CTX_NOSTORE", &options))
        return NULL;
    HY_PY_WITHOUT_GIL(call, status = shmem_team_create_ctx(team, options, &ctx));
    if (status == 0)
        return PyLong_FromVoidPtr(ctx);
    hy_py_raise(call, PyExc_MemoryError, "no more contexts can be made; destroy some");
    return NULL;
}

static PyObject *ctx_destroy(hy_py_call_t *call, PyObject *const *args)
{
    hy_py_peer_t context;

    if (!hy_py_context(call, args[0], &context))
        return NULL;
    if (context.ctx == SHMEM_CTX_DEFAULT) {
        hy_py_raise(call, PyExc_ValueError,
                    "CTX_DEFAULT cannot be destroyed; leave it to finalize");
        return NULL;
    }
    context.object->handle = 0;
    HY_PY_WITHOUT_GIL(call, shmem_ctx_destroy(context.ctx));
    Py_XDECREF(hy_py_take_held(&context));
    return hy_py_none();
}

static PyObject *fence(hy_py_call_t *call, PyObject *const *args)
{
    hy_py_peer_t context;

    if (!hy_py_context(call, args[0], &context))
        return NULL;
    HY_PY_WITHOUT_GIL(call, shmem_ctx_fence(context.ctx));
    return hy_py_none();
}

static PyObject *quiet(hy_py_call_t *call, PyObject *const *args)
{
    hy_py_peer_t context;

    if (!hy_py_context(call, args[0], &context))
        return NULL;
    if (call->has_stream)
        HY_PY_WITHOUT_GIL(call, shmemx_quiet_on_stream(call->stream));
    else
        hy_py_quiet(call, &context);
    return hy_py_none();
}

static PyObject *pe_quiet(hy_py_call_t *call, PyObject *const *args)
{
    hy_py_peer_t peer;

    if (!hy_py_peer(call, args[0], args[1], &peer))
        return NULL;
    HY_PY_WITHOUT_GIL(call, shmem_ctx_pe_quiet(peer.ctx, &peer.pe, 1));
    return hy_py_none();
}

const hy_py_function_t hy_py_context_functions[] = {
    {"ctx_create", ctx_create, 2, HY_PY_IN_JOB}, {"ctx_destroy", ctx_destroy, 1, HY_PY_IN_JOB},
    {"fence", fence, 1, HY_PY_IN_JOB},           {"quiet", quiet, 1, HY_PY_TAKES_STREAM},
    {"pe_quiet", pe_quiet, 2, HY_PY_IN_JOB},     {0},
};
