/* The arguments that all collectives on arrays have. */
#ifndef HY_PY_COLLECTIVE_H
#define HY_PY_COLLECTIVE_H

#include "array.h"
#include "handle.h"

typedef struct {
    shmem_team_t team;
    size_t npes;
    const hy_py_array_t *target, *source;
} hy_py_collective_t;

/* `args` has team, target and source. Returns false once it has raised. */
static inline bool hy_py_collective(hy_py_call_t *call, PyObject *const *args, int needs,
                                    hy_py_collective_t *collective)
{
    if (!hy_py_team(call, args[0], &collective->team))
        return false;
    collective->npes = (size_t)shmem_team_n_pes(collective->team);
    collective->target = hy_py_array(call, "target", args[1], needs | HY_PY_WRITE);
    collective->source = collective->target ? hy_py_array(call, "source", args[2], needs) : NULL;
    return collective->source &&
           hy_py_check_same_dtype(call, collective->target, collective->source);
}

static inline PyObject *hy_py_collective_result(const hy_py_call_t *call, int status)
{
    return hy_py_check_status(call, status) ? hy_py_none() : NULL;
}

#endif
