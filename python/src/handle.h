/* The base classes of Team and Ctx. Each function returns false once it has raised. */
#ifndef HY_PY_HANDLE_H
#define HY_PY_HANDLE_H

#include "call.h"

typedef struct {
    PyObject base;
    uintptr_t handle; /* 0 once it has been destroyed. */

    /* A context's list of the local arrays that _nbi calls use until its next quiet, or NULL. */
    PyObject *held;
    size_t held_bytes;
} hy_py_handle_t;

/* A context, and a PE in its team's numbering. */
typedef struct {
    hy_py_handle_t *object;
    shmem_ctx_t ctx;
    shmem_team_t team;
    int pe;
} hy_py_peer_t;

bool hy_py_handle_add_types(PyObject *module);

/* None is the world team, and the default context. */
bool hy_py_team(const hy_py_call_t *call, PyObject *object, shmem_team_t *team);
bool hy_py_context(const hy_py_call_t *call, PyObject *object, hy_py_peer_t *context);
bool hy_py_peer(const hy_py_call_t *call, PyObject *pe, PyObject *ctx, hy_py_peer_t *peer);

/* Keeps `owner`, whose reference this takes, until the context's next quiet. It may be NULL. */
void hy_py_hold(hy_py_call_t *call, const hy_py_peer_t *context, PyObject *owner, size_t bytes);

/* Returns what the context holds, or NULL, for the caller to drop once it has quieted. */
PyObject *hy_py_take_held(const hy_py_peer_t *context);

void hy_py_quiet(hy_py_call_t *call, const hy_py_peer_t *context);

#endif
