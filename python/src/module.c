/* halyard._core, which checks arguments and calls the library. The package gives it its names. */
#include "functions.h"
#include "handle.h"

/* clang-format off */
#define CONSTANTS(X)                                                                              \
    X(SHMEM_, MAJOR_VERSION) X(SHMEM_, MINOR_VERSION)                                             \
    X(SHMEM_, TEAM_WORLD) X(SHMEM_, TEAM_SHARED) X(SHMEM_, CTX_DEFAULT)                           \
    X(SHMEM_, CTX_SERIALIZED) X(SHMEM_, CTX_PRIVATE) X(SHMEM_, CTX_NOSTORE)                       \
    X(SHMEM_, CMP_EQ) X(SHMEM_, CMP_NE) X(SHMEM_, CMP_GT)                                         \
    X(SHMEM_, CMP_GE) X(SHMEM_, CMP_LT) X(SHMEM_, CMP_LE)                                         \
    X(SHMEM_, SIGNAL_SET) X(SHMEM_, SIGNAL_ADD) X(SHMEMX_, SPACE_HOST) X(SHMEMX_, SPACE_PINNED)   \
    X(SHMEMX_, OP_REPLACE) X(SHMEMX_, OP_SUM) X(SHMEMX_, OP_PROD) X(SHMEMX_, OP_MIN)              \
    X(SHMEMX_, OP_MAX) X(SHMEMX_, OP_AND) X(SHMEMX_, OP_OR) X(SHMEMX_, OP_XOR)                    \
    X(SHMEMX_, OP_FETCH) X(HY_PY_, PUT) X(HY_PY_, GET) X(HY_PY_, NBI)                             \
    X(HY_PY_, ONE) X(HY_PY_, ALL) X(HY_PY_, ANY) X(HY_PY_, SOME) X(HY_PY_, TEST) X(HY_PY_, VECTOR)\
    X(HY_PY_, ATOMIC_FETCH) X(HY_PY_, ATOMIC_SET) X(HY_PY_, ATOMIC_ADD)                           \
    X(HY_PY_, ATOMIC_COMPARE_SWAP) X(HY_PY_, ATOMIC_AND) X(HY_PY_, ATOMIC_OR)                     \
    X(HY_PY_, ATOMIC_XOR) X(HY_PY_, REDUCE) X(HY_PY_, REDUCE_SCATTER) X(HY_PY_, INSCAN)           \
    X(HY_PY_, EXSCAN) X(HY_PY_, SF_BCAST) X(HY_PY_, SF_REDUCE) X(HY_PY_, SF_FETCH_OP)           \
    X(HY_PY_, BROADCAST) X(HY_PY_, FCOLLECT) X(HY_PY_, ALLTOALL) X(SHMEMX_, SPACE_DEVICE)         \
    X(SHMEMX_, TYPE_INT8) X(SHMEMX_, TYPE_INT16) X(SHMEMX_, TYPE_INT32) X(SHMEMX_, TYPE_INT64)    \
    X(SHMEMX_, TYPE_UINT8) X(SHMEMX_, TYPE_UINT16) X(SHMEMX_, TYPE_UINT32) X(SHMEMX_, TYPE_UINT64)\
    X(SHMEMX_, TYPE_HALF) X(SHMEMX_, TYPE_BFLOAT16) X(SHMEMX_, TYPE_FLOAT) X(SHMEMX_, TYPE_DOUBLE)\
    X(SHMEMX_, TYPE_COMPLEXF) X(SHMEMX_, TYPE_COMPLEXD) X(HY_PY_, IDLE)
/* clang-format on */

static bool add_constants(PyObject *module)
{
#define ENTRY(prefix, name) {#name, (long)prefix##name},
    const struct {
        const char *name;
        long value;
    } constants[] = {CONSTANTS(ENTRY)};

    for (size_t i = 0; i < sizeof constants / sizeof *constants; i++)
        if (PyModule_AddIntConstant(module, constants[i].name, constants[i].value) != 0)
            return false;
    return true;
}

/* `self` is the address of the function's entry in its table. */
static PyObject *dispatch(PyObject *self, PyObject *const *args, Py_ssize_t nargs)
{
    return hy_py_call(PyLong_AsVoidPtr(self), args, nargs);
}

static bool add_functions(PyObject *module, const hy_py_function_t *table)
{
    static PyMethodDef method = {"call", (PyCFunction)(void (*)(void))dispatch, METH_FASTCALL,
                                 NULL};
    bool is_added = true;

    for (; table->name && is_added; table++) {
        PyObject *entry = PyLong_FromVoidPtr((void *)table);
        PyObject *function = entry ? PyCFunction_NewEx(&method, entry, NULL) : NULL;

        is_added = PyModule_AddObjectRef(module, table->name, function) == 0;
        Py_XDECREF(function);
        Py_XDECREF(entry);
    }
    return is_added;
}

PyMODINIT_FUNC PyInit__core(void); /* NOLINT(bugprone-reserved-identifier) */

PyMODINIT_FUNC PyInit__core(void) /* NOLINT(bugprone-reserved-identifier) */
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "halyard._core",
                                     .m_size = -1};
    const hy_py_function_t *const tables[] = {hy_py_atomic_functions,  hy_py_backend_functions,
                                              hy_py_gpu_functions,     hy_py_collective_functions,
                                              hy_py_context_functions, hy_py_forest_functions,
                                              hy_py_job_functions,     hy_py_lock_functions,
                                              hy_py_memory_functions,  hy_py_reduction_functions,
                                              hy_py_rma_functions,     hy_py_team_functions,
                                              hy_py_wait_functions,    NULL};
    PyObject *module = PyModule_Create(&definition);
    bool is_complete = module && add_constants(module) && hy_py_handle_add_types(module);

    for (size_t i = 0; tables[i] && is_complete; i++)
        is_complete = add_functions(module, tables[i]);
    if (!is_complete)
        Py_CLEAR(module);
    return module;
}
