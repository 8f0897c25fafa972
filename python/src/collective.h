/* The arguments that all collectives on arrays have. */
#ifndef HY_PY_COLLECTIVE_H
#define HY_PY_COLLECTIVE_H

#include "array.h"
#include "handle.h"

#include <halyard/operations.h>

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
    needs |= call->has_stream ? HY_PY_FOR_KERNELS : 0;
    collective->npes = (size_t)shmem_team_n_pes(collective->team);
    collective->target = hy_py_array(call, "target", args[1], needs | HY_PY_WRITE);
    collective->source = collective->target ? hy_py_array(call, "source", args[2], needs) : NULL;
    return collective->source &&
           hy_py_check_same_dtype(call, collective->target, collective->source);
}

/*
 * A stream's collective does not copy its source first. So the bytes that it uses of the two arrays
 * lie apart, unless `is_in_place`.
 */
static inline bool hy_py_check_apart(const hy_py_call_t *call, const hy_py_collective_t *collective,
                                     size_t target_count, size_t source_count, bool is_in_place)
{
    const size_t size = collective->source->size;

    return !call->has_stream || is_in_place ||
           !halyard_overlap(collective->target->address, target_count * size,
                            collective->source->address, source_count * size) ||
           HY_PY_FAIL(call, PyExc_ValueError,
                      "target and source overlap, which a stream does not allow; pass a copy of "
                      "source");
}

/* True if `part` starts at the caller's block of `whole`, where a block has `count` elements. */
static inline bool hy_py_is_own_block(const hy_py_collective_t *collective,
                                      const hy_py_array_t *part, const hy_py_array_t *whole,
                                      size_t count)
{
    return (uintptr_t)part->address - (uintptr_t)whole->address ==
           (size_t)shmem_team_my_pe(collective->team) * count * whole->size;
}

typedef struct {
    int kind, type, op;
} hy_py_reduction_t;

/* These two issue a collective whose arguments have been checked, and return the call's result. */
PyObject *hy_py_reduce(hy_py_call_t *call, shmem_team_t team, void *target, const void *source,
                       size_t count, hy_py_reduction_t how);
PyObject *hy_py_exchange(hy_py_call_t *call, shmem_team_t team, void *target, const void *source,
                         size_t bytes, int kind, int root);

static inline PyObject *hy_py_collective_result(const hy_py_call_t *call, int status)
{
    return hy_py_check_status(call, status) ? hy_py_none() : NULL;
}

#endif
