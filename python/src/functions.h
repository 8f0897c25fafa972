/* The functions of halyard._core, which _core.pyi describes. Each table ends with a NULL name. */
#ifndef HY_PY_FUNCTIONS_H
#define HY_PY_FUNCTIONS_H

#include "call.h"

extern const hy_py_function_t hy_py_atomic_functions[], hy_py_backend_functions[],
    hy_py_collective_functions[], hy_py_context_functions[], hy_py_forest_functions[],
    hy_py_gpu_functions[], hy_py_job_functions[], hy_py_lock_functions[], hy_py_memory_functions[],
    hy_py_reduction_functions[], hy_py_rma_functions[], hy_py_team_functions[],
    hy_py_wait_functions[];

/* The bits of the `flags` of a put or a get. The last says that no stream uses the local array. */
enum { HY_PY_PUT = 0, HY_PY_GET = 1, HY_PY_NBI = 2, HY_PY_IDLE = 4 };

/* What a wait looks at, and the bits that are added to that. */
enum { HY_PY_ONE, HY_PY_ALL, HY_PY_ANY, HY_PY_SOME, HY_PY_TEST = 4, HY_PY_VECTOR = 8 };

enum {
    HY_PY_ATOMIC_FETCH,
    HY_PY_ATOMIC_SET,
    HY_PY_ATOMIC_ADD,
    HY_PY_ATOMIC_COMPARE_SWAP,
    HY_PY_ATOMIC_AND,
    HY_PY_ATOMIC_OR,
    HY_PY_ATOMIC_XOR
};

enum { HY_PY_REDUCE, HY_PY_REDUCE_SCATTER, HY_PY_INSCAN, HY_PY_EXSCAN };
enum { HY_PY_BROADCAST, HY_PY_FCOLLECT, HY_PY_ALLTOALL };
enum { HY_PY_SF_BCAST, HY_PY_SF_REDUCE, HY_PY_SF_FETCH_OP };

#endif
