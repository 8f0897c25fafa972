/* Waits and tests, on variables and on signals. */
#include "array.h"
#include "functions.h"
#include "scalar.h"

enum { WATCHED = HY_PY_SYMMETRIC | HY_PY_ALIGNED };

typedef struct {
    const hy_py_call_t *call;
    int form, cmp;
    void *ivars;
    size_t count, *indices;
    const int *status;
    hy_py_scalar_t value;
    const void *values;
} wait_t;

/* clang-format off */
#define ARRAY_FORMS(name, bits, suffix, wanted)                                                   \
    case (bits) | HY_PY_ALL:                                                                      \
        HY_PY_ISSUE(w->call, name##_wait_until_all##suffix, w->ivars, w->count, w->status,        \
                    w->cmp, wanted);                                                              \
        return 1;                                                                                 \
    case (bits) | HY_PY_ALL | HY_PY_TEST:                                                         \
        return shmem_##name##_test_all##suffix(w->ivars, w->count, w->status, w->cmp, wanted);    \
    SEARCHES(name##_wait_until, bits, suffix, wanted)                                             \
    SEARCHES(name##_test, (bits) | HY_PY_TEST, suffix, wanted)
#define SEARCHES(verb, bits, suffix, wanted)                                                      \
    case (bits) | HY_PY_ANY:                                                                      \
        return shmem_##verb##_any##suffix(w->ivars, w->count, w->status, w->cmp, wanted);         \
    case (bits) | HY_PY_SOME:                                                                     \
        return shmem_##verb##_some##suffix(w->ivars, w->count, w->indices, w->status, w->cmp,     \
                                           wanted);

#define DEFINE_ISSUE(name)                                                                        \
    static size_t issue_##name(const wait_t *w)                                                   \
    {                                                                                             \
        switch (w->form) {                                                                        \
        ARRAY_FORMS(name, 0, , w->value.name)                                                     \
        ARRAY_FORMS(name, HY_PY_VECTOR, _vector, w->values)                                       \
        case HY_PY_ONE | HY_PY_TEST:                                                              \
            return shmem_##name##_test(w->ivars, w->cmp, w->value.name);                          \
        default:                                                                                  \
            HY_PY_ISSUE(w->call, name##_wait_until, w->ivars, w->cmp, w->value.name);             \
            return 1;                                                                             \
        }                                                                                         \
    }
DEFINE_ISSUE(int32)
DEFINE_ISSUE(uint32)
DEFINE_ISSUE(int64)
DEFINE_ISSUE(uint64)
/* clang-format on */

static size_t (*const issuers[HY_PY_TYPES])(const wait_t *) = {[SHMEMX_TYPE_INT32] = issue_int32,
                                                               [SHMEMX_TYPE_UINT32] = issue_uint32,
                                                               [SHMEMX_TYPE_INT64] = issue_int64,
                                                               [SHMEMX_TYPE_UINT64] = issue_uint64};

static bool parse_comparison(const hy_py_call_t *call, PyObject *object, int *cmp)
{
    return hy_py_constant(call, "cmp", object, SHMEM_CMP_EQ, SHMEM_CMP_LE,
                          "CMP_EQ, CMP_NE, CMP_GT, CMP_GE, CMP_LT or CMP_LE", cmp);
}

/* A stream reads such numbers when it reaches the call, so they must be in an array. */
static const void *parse_numbers(hy_py_call_t *call, const char *name, PyObject *object, int type,
                                 size_t count)
{
    if (!call->has_stream)
        return hy_py_scalars(call, name, object, type, count);

    const hy_py_array_t *array = hy_py_array(call, name, object, HY_PY_ALIGNED | HY_PY_FOR_KERNELS);
    if (!array || !hy_py_check_dtype(call, array, array->type == type, hy_py_type_name(type)) ||
        !hy_py_check_count(call, array, count))
        return NULL;
    /* An empty array may have no address, and NULL would mean an error. */
    return count > 0 ? array->address : "";
}

static bool parse_wanted(hy_py_call_t *call, PyObject *object, int type, wait_t *wait)
{
    if (!(wait->form & HY_PY_VECTOR))
        return hy_py_scalar(call, "value", object, type, &wait->value);
    wait->values = parse_numbers(call, "values", object, type, wait->count);
    return wait->values != NULL;
}

static PyObject *wait_or_test(hy_py_call_t *call, PyObject *const *args)
{
    wait_t wait = {.call = call};
    size_t result;

    if (!hy_py_int(call, "form", args[0], 0, HY_PY_SOME | HY_PY_TEST | HY_PY_VECTOR, &wait.form))
        return NULL;

    const int subject = wait.form & ~(HY_PY_TEST | HY_PY_VECTOR);
    const hy_py_array_t *ivars = subject == HY_PY_ONE
                                     ? hy_py_array(call, "ivar", args[1], WATCHED | HY_PY_SINGLE)
                                     : hy_py_array(call, "ivars", args[1], WATCHED);
    if (!ivars || !hy_py_check_dtype(call, ivars, hy_py_type_is_word(ivars->type),
                                     "an integer of 32 or 64 bits"))
        return NULL;
    wait.ivars = ivars->address;
    wait.count = ivars->count;
    if (!parse_comparison(call, args[2], &wait.cmp) ||
        !parse_wanted(call, args[3], ivars->type, &wait))
        return NULL;
    if (args[4] != Py_None) {
        wait.status = parse_numbers(call, "status", args[4], SHMEMX_TYPE_INT32, wait.count);
        if (!wait.status)
            return NULL;
    }
    if (subject == HY_PY_SOME) {
        wait.indices = hy_py_scratch(call, wait.count, sizeof *wait.indices);
        if (!wait.indices)
            return NULL;
    }

    HY_PY_WITHOUT_GIL(call, result = issuers[ivars->type](&wait));
    if (subject == HY_PY_SOME)
        return hy_py_size_list(wait.indices, result);
    if (subject == HY_PY_ANY)
        return result == SIZE_MAX ? hy_py_none() : PyLong_FromSize_t(result);
    return PyBool_FromLong(result != 0);
}

static uint64_t *parse_signal(hy_py_call_t *call, PyObject *object)
{
    const hy_py_array_t *word = hy_py_array(call, "signal", object, WATCHED | HY_PY_SINGLE);

    return word && hy_py_check_dtype(call, word, word->type == SHMEMX_TYPE_UINT64, "uint64")
               ? (uint64_t *)word->address
               : NULL;
}

static PyObject *signal_fetch(hy_py_call_t *call, PyObject *const *args)
{
    const uint64_t *signal = parse_signal(call, args[0]);
    uint64_t value;

    if (!signal)
        return NULL;
    HY_PY_WITHOUT_GIL(call, value = shmem_signal_fetch(signal));
    return PyLong_FromUnsignedLong(value);
}

static PyObject *signal_wait_until(hy_py_call_t *call, PyObject *const *args)
{
    uint64_t *signal = parse_signal(call, args[0]);
    hy_py_scalar_t value;
    int cmp;

    if (!signal || !parse_comparison(call, args[1], &cmp) ||
        !hy_py_scalar(call, "value", args[2], SHMEMX_TYPE_UINT64, &value))
        return NULL;
    if (call->has_stream) {
        HY_PY_WITHOUT_GIL(
            call, shmemx_signal_wait_until_on_stream(signal, cmp, value.uint64, call->stream));
        return hy_py_none();
    }
    HY_PY_WITHOUT_GIL(call, value.uint64 = shmem_signal_wait_until(signal, cmp, value.uint64));
    return PyLong_FromUnsignedLong(value.uint64);
}

static PyObject *signal_consume(hy_py_call_t *call, PyObject *const *args)
{
    uint64_t *signal = parse_signal(call, args[0]);
    hy_py_scalar_t count;

    if (!signal || !hy_py_scalar(call, "count", args[1], SHMEMX_TYPE_UINT64, &count))
        return NULL;
    if (!call->has_stream) {
        hy_py_raise(call, PyExc_TypeError, "stream is None; pass one, or use signal_wait_until");
        return NULL;
    }
    HY_PY_WITHOUT_GIL(call, shmemx_signal_consume_on_stream(signal, count.uint64, call->stream));
    return hy_py_none();
}

const hy_py_function_t hy_py_wait_functions[] = {
    {"wait", wait_or_test, 5, HY_PY_TAKES_STREAM},
    {"signal_fetch", signal_fetch, 1, HY_PY_IN_JOB},
    {"signal_wait_until", signal_wait_until, 3, HY_PY_TAKES_STREAM},
    {"signal_consume", signal_consume, 2, HY_PY_TAKES_STREAM},
    {0},
};
