#include "handle.h"

#include "scalar.h"

#include <structmember.h>

/* A program that never quiets must not keep its temporary arrays for ever. */
enum { MOST_HELD_BYTES = 256 << 20, BYTES_PER_ARRAY = 4096 };

static PyTypeObject *team_type, *context_type;

/* It holds for CTX_DEFAULT and for None. */
static hy_py_handle_t default_context;

static PyMemberDef members[] = {
    {"_handle", T_ULONG, offsetof(hy_py_handle_t, handle), 0, NULL},
    {NULL, 0, 0, 0, NULL},
};

/* There is no destructor: Python keeps a context until it has been destroyed, which quiets it. */
static bool add_type(PyObject *module, const char *name, PyTypeObject **type)
{
    PyType_Slot slots[] = {{Py_tp_members, members}, {0, NULL}};
    PyType_Spec spec = {name, sizeof(hy_py_handle_t), 0, Py_TPFLAGS_BASETYPE, slots};

    *type = (PyTypeObject *)PyType_FromSpec(&spec);
    return *type && PyModule_AddType(module, *type) == 0;
}

bool hy_py_handle_add_types(PyObject *module)
{
    return add_type(module, "halyard._core.TeamHandle", &team_type) &&
           add_type(module, "halyard._core.CtxHandle", &context_type);
}

static bool check(const hy_py_call_t *call, const char *name, PyObject *object, PyTypeObject *type,
                  const char *class_name)
{
    if (!PyObject_TypeCheck(object, type))
        return HY_PY_FAIL(call, PyExc_TypeError, "%s is a %R; pass a halyard.%s, or None", name,
                          (PyObject *)Py_TYPE(object), class_name);
    return ((hy_py_handle_t *)object)->handle != 0 ||
           HY_PY_FAIL(call, PyExc_ValueError,
                      "%s is invalid: it was destroyed, or this PE is not a member; test it with "
                      "`if %s:` first",
                      name, name);
}

bool hy_py_team(const hy_py_call_t *call, PyObject *object, shmem_team_t *team)
{
    *team = SHMEM_TEAM_WORLD;
    if (object == Py_None)
        return true;
    if (!check(call, "team", object, team_type, "Team"))
        return false;
    *team = (shmem_team_t)((hy_py_handle_t *)object)->handle;
    return true;
}

bool hy_py_context(const hy_py_call_t *call, PyObject *object, hy_py_peer_t *context)
{
    *context = (hy_py_peer_t){&default_context, SHMEM_CTX_DEFAULT, SHMEM_TEAM_WORLD, 0};
    if (object == Py_None)
        return true;
    if (!check(call, "ctx", object, context_type, "Ctx"))
        return false;
    if (call->has_stream)
        return HY_PY_FAIL(call, PyExc_TypeError, "a stream has no contexts; pass ctx or stream");
    context->ctx = (shmem_ctx_t)((hy_py_handle_t *)object)->handle;
    if (context->ctx != SHMEM_CTX_DEFAULT)
        context->object = (hy_py_handle_t *)object;
    return hy_py_check_status(call, -shmem_ctx_get_team(context->ctx, &context->team));
}

bool hy_py_peer(const hy_py_call_t *call, PyObject *pe, PyObject *ctx, hy_py_peer_t *peer)
{
    return hy_py_context(call, ctx, peer) &&
           hy_py_int(call, "pe", pe, 0, shmem_team_n_pes(peer->team) - 1, &peer->pe);
}

PyObject *hy_py_take_held(const hy_py_peer_t *context)
{
    PyObject *held = context->object->held;

    context->object->held = NULL;
    context->object->held_bytes = 0;
    return held;
}

/* The list is taken first, because the quiet need not complete what other threads add meanwhile. */
void hy_py_quiet(hy_py_call_t *call, const hy_py_peer_t *context)
{
    PyObject *held = hy_py_take_held(context);

    HY_PY_WITHOUT_GIL(call, shmem_ctx_quiet(context->ctx));
    Py_XDECREF(held);
}

/* Where the array cannot be held, a quiet completes the operation while the call still has it. */
void hy_py_hold(hy_py_call_t *call, const hy_py_peer_t *context, PyObject *owner, size_t bytes)
{
    hy_py_handle_t *object = context->object;

    if (owner && !object->held) {
        /* Making a list can run the garbage collector, and so let another thread make one. */
        PyObject *list = PyList_New(0);

        if (object->held)
            Py_XDECREF(list);
        else
            object->held = list;
    }
    if (owner && object->held && object->held_bytes < MOST_HELD_BYTES &&
        PyList_Append(object->held, owner) == 0) {
        object->held_bytes += bytes + BYTES_PER_ARRAY;
    } else {
        PyErr_Clear();
        hy_py_quiet(call, context);
    }
    Py_XDECREF(owner);
}
