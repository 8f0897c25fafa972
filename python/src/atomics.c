/* Atomics. Integers wrap, so the unsigned routines serve the signed types too. */
#include "array.h"
#include "functions.h"
#include "handle.h"
#include "scalar.h"

typedef struct {
    const hy_py_call_t *call;
    int op;
    hy_py_peer_t peer;
    void *target;
    hy_py_scalar_t cond, value, old;
    bool returns;
    void *fetch; /* Where an _nbi form puts the old value, or NULL. */
} atomic_t;

/* clang-format off */
#define FETCHING(name, member, routine, ...)                                                      \
    if (amo->fetch)                                                                               \
        HY_PY_ISSUE_ON(amo->call, amo->peer.ctx, name##_atomic_##routine##_nbi, amo->fetch,       \
                       __VA_ARGS__, amo->peer.pe);                                                \
    else                                                                                          \
        amo->old.member = shmem_ctx_##name##_atomic_##routine(amo->peer.ctx, __VA_ARGS__,         \
                                                              amo->peer.pe)
#define UPDATE(name, member, update, fetch_update)                                                \
    if (!amo->fetch && !amo->returns)                                                             \
        HY_PY_ISSUE_ON(amo->call, amo->peer.ctx, name##_atomic_##update, amo->target,             \
                       amo->value.member, amo->peer.pe);                                          \
    else FETCHING(name, member, fetch_update, amo->target, amo->value.member)

#define DEFINE_ISSUE(name)                                                                        \
    static void issue_##name(atomic_t *amo)                                                       \
    {                                                                                             \
        switch (amo->op) {                                                                        \
        case HY_PY_ATOMIC_FETCH: FETCHING(name, name, fetch, amo->target); break;                 \
        case HY_PY_ATOMIC_SET: UPDATE(name, name, set, swap); break;                              \
        case HY_PY_ATOMIC_ADD: UPDATE(name, name, add, fetch_add); break;                         \
        case HY_PY_ATOMIC_AND: UPDATE(name, name, and, fetch_and); break;                         \
        case HY_PY_ATOMIC_OR: UPDATE(name, name, or, fetch_or); break;                            \
        case HY_PY_ATOMIC_XOR: UPDATE(name, name, xor, fetch_xor); break;                         \
        default: FETCHING(name, name, compare_swap, amo->target, amo->cond.name, amo->value.name);\
        }                                                                                         \
    }
DEFINE_ISSUE(uint32)
DEFINE_ISSUE(uint64)
/* clang-format on */

static void issue(atomic_t *amo, const hy_py_array_t *target)
{
    if (amo->op == HY_PY_ATOMIC_ADD && target->type == SHMEMX_TYPE_FLOAT) {
        UPDATE(float, float32, add, fetch_add);
    } else if (amo->op == HY_PY_ATOMIC_ADD && target->type == SHMEMX_TYPE_DOUBLE) {
        UPDATE(double, float64, add, fetch_add);
    } else {
        (target->size == sizeof(uint32_t) ? issue_uint32 : issue_uint64)(amo);
    }
}

static bool check_dtype(const hy_py_call_t *call, int op, const hy_py_array_t *target)
{
    const bool is_word = hy_py_type_is_word(target->type);
    const bool is_real = target->type == SHMEMX_TYPE_FLOAT || target->type == SHMEMX_TYPE_DOUBLE;

    if (op > HY_PY_ATOMIC_ADD)
        return hy_py_check_dtype(call, target, is_word, "an integer of 32 or 64 bits");
    return hy_py_check_dtype(call, target, is_word || is_real,
                             "an integer or a float of 32 or 64 bits");
}

/* `args` has op, target, cond, value, pe and ctx. `fetch` is NULL unless this is an _nbi form. */
static PyObject *run(hy_py_call_t *call, PyObject *const *args, bool returns,
                     const hy_py_array_t *fetch)
{
    atomic_t amo = {.call = call, .returns = returns, .fetch = fetch ? fetch->address : NULL};

    if (!hy_py_int(call, "op", args[0], HY_PY_ATOMIC_FETCH, HY_PY_ATOMIC_XOR, &amo.op))
        return NULL;

    const bool only_reads = amo.op == HY_PY_ATOMIC_FETCH;
    const hy_py_array_t *target = hy_py_array(call, only_reads ? "source" : "target", args[1],
                                              HY_PY_SYMMETRIC | HY_PY_ALIGNED | HY_PY_SINGLE |
                                                  (only_reads ? HY_PY_READ : HY_PY_WRITE));
    if (!target || !check_dtype(call, amo.op, target) ||
        (fetch && !hy_py_check_same_dtype(call, fetch, target)) ||
        !hy_py_scalar(call, "cond", args[2], target->type, &amo.cond) ||
        !hy_py_scalar(call, "value", args[3], target->type, &amo.value) ||
        !hy_py_peer(call, args[4], args[5], &amo.peer))
        return NULL;
    amo.target = target->address;
    HY_PY_WITHOUT_GIL(call, issue(&amo, target));
    if (fetch && !call->has_stream)
        hy_py_hold(call, &amo.peer, hy_py_array_owner(fetch), fetch->size);
    return returns ? hy_py_scalar_object(target->type, amo.old) : hy_py_none();
}

static PyObject *atomic(hy_py_call_t *call, PyObject *const *args)
{
    return run(call, args, false, NULL);
}

static PyObject *atomic_fetch(hy_py_call_t *call, PyObject *const *args)
{
    return run(call, args, true, NULL);
}

static PyObject *atomic_fetch_nbi(hy_py_call_t *call, PyObject *const *args)
{
    const hy_py_array_t *fetch =
        hy_py_array(call, "fetch", args[0], HY_PY_WRITE | HY_PY_ALIGNED | HY_PY_SINGLE);

    return fetch ? run(call, args + 1, false, fetch) : NULL;
}

const hy_py_function_t hy_py_atomic_functions[] = {
    {"atomic", atomic, 6, HY_PY_TAKES_STREAM},
    {"atomic_fetch", atomic_fetch, 6, HY_PY_IN_JOB},
    {"atomic_fetch_nbi", atomic_fetch_nbi, 7, HY_PY_TAKES_STREAM},
    {0},
};
