/* Teams. New ones are returned as the numbers of their handles. */
#include "functions.h"
#include "handle.h"
#include "scalar.h"

static PyObject *team_my_pe(hy_py_call_t *call, PyObject *const *args)
{
    shmem_team_t team;

    return hy_py_team(call, args[0], &team) ? PyLong_FromLong(shmem_team_my_pe(team)) : NULL;
}

static PyObject *team_n_pes(hy_py_call_t *call, PyObject *const *args)
{
    shmem_team_t team;

    return hy_py_team(call, args[0], &team) ? PyLong_FromLong(shmem_team_n_pes(team)) : NULL;
}

static PyObject *translate_pe(hy_py_call_t *call, PyObject *const *args)
{
    shmem_team_t from, to;
    int pe;

    if (!hy_py_team(call, args[0], &from) ||
        !hy_py_int(call, "pe", args[1], 0, shmem_team_n_pes(from) - 1, &pe) ||
        !hy_py_team(call, args[2], &to))
        return NULL;
    return PyLong_FromLong(shmem_team_translate_pe(from, pe, to));
}

/* The arguments have been checked, so only memory can be lacking. */
static bool check_made(const hy_py_call_t *call, int status)
{
    return hy_py_check_status(call, status == 0 ? 0 : SHMEMX_ERROR_NO_MEMORY);
}

static PyObject *split_strided(hy_py_call_t *call, PyObject *const *args)
{
    shmem_team_t parent, team;
    int start, stride, status;

    if (!hy_py_team(call, args[0], &parent))
        return NULL;

    const int npes = shmem_team_n_pes(parent);
    if (!hy_py_int(call, "start", args[1], 0, npes - 1, &start) ||
        !hy_py_int(call, "stride", args[2], -INT_MAX, INT_MAX, &stride))
        return NULL;

    const int most = 1 + (stride > 0   ? (npes - 1 - start) / stride
                          : stride < 0 ? start / -stride
                                       : 0);
    int size = most;
    if (args[3] != Py_None && !hy_py_int(call, "size", args[3], 1, most, &size))
        return NULL;
    HY_PY_WITHOUT_GIL(
        call, status = shmem_team_split_strided(parent, start, stride, size, NULL, 0, &team));
    return check_made(call, status) ? PyLong_FromVoidPtr(team) : NULL;
}

static PyObject *split_2d(hy_py_call_t *call, PyObject *const *args)
{
    shmem_team_t parent, row, column;
    int xrange, status;

    if (!hy_py_team(call, args[0], &parent) ||
        !hy_py_int(call, "xrange", args[1], 1, INT_MAX, &xrange))
        return NULL;
    HY_PY_WITHOUT_GIL(
        call, status = shmem_team_split_2d(parent, xrange, NULL, 0, &row, NULL, 0, &column));
    return check_made(call, status) ? Py_BuildValue("kk", (uintptr_t)row, (uintptr_t)column) : NULL;
}

/* Python has checked the list. */
static PyObject *team_create(hy_py_call_t *call, PyObject *const *args)
{
    const Py_ssize_t npes = PySequence_Size(args[0]);
    const int *pes =
        npes < 0 ? NULL : hy_py_scalars(call, "pes", args[0], SHMEMX_TYPE_INT32, (size_t)npes);
    hy_py_scalar_t tag;
    shmem_team_t team;
    int status;

    if (!pes || !hy_py_scalar(call, "tag", args[1], SHMEMX_TYPE_UINT64, &tag))
        return NULL;
    HY_PY_WITHOUT_GIL(call,
                      status = shmemx_team_create(pes, (int)npes, tag.uint64, NULL, 0, &team));
    return check_made(call, status) ? PyLong_FromVoidPtr(team) : NULL;
}

static PyObject *team_destroy(hy_py_call_t *call, PyObject *const *args)
{
    shmem_team_t team;

    if (!hy_py_team(call, args[0], &team))
        return NULL;
    ((hy_py_handle_t *)args[0])->handle = 0;
    HY_PY_WITHOUT_GIL(call, shmem_team_destroy(team));
    return hy_py_none();
}

const hy_py_function_t hy_py_team_functions[] = {
    {"my_pe", team_my_pe, 1, HY_PY_IN_JOB},
    {"n_pes", team_n_pes, 1, HY_PY_IN_JOB},
    {"translate_pe", translate_pe, 3, HY_PY_IN_JOB},
    {"split_strided", split_strided, 4, HY_PY_IN_JOB},
    {"split_2d", split_2d, 2, HY_PY_IN_JOB},
    {"team_create", team_create, 2, HY_PY_IN_JOB},
    {"team_destroy", team_destroy, 1, HY_PY_IN_JOB},
    {0},
};
