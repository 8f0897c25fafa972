/* Signals, waits and tests. */
#include "api/cpu_routines.h"
#include "core/watch.h"
#include "core/watch_array.h"

/* clang-format off */
#define WATCH(waits, type, values, step)                                                          \
    &(hy_array_watch_t){__func__, waits, ivars, nelems, HALYARD_ELEMENT(type), status, cmp,       \
                        values, step}
#define DEFINE_WATCHES(all_result, all_verb, verb, suffix, type, values, watch)                   \
    HALYARD_DEFINE_PLAIN(all_result, verb##_all##suffix,                                          \
        (type *ivars, size_t nelems, const int *status, int cmp, values),                         \
        all_verb hy_watch_all(watch))                                                             \
    HALYARD_DEFINE_PLAIN(size_t, verb##_any##suffix,                                              \
        (type *ivars, size_t nelems, const int *status, int cmp, values),                         \
        return hy_watch_any(watch))                                                               \
    HALYARD_DEFINE_PLAIN(size_t, verb##_some##suffix,                                             \
        (type *ivars, size_t nelems, size_t *indices, const int *status, int cmp, values),        \
        return hy_watch_some(watch, indices))
#define DEFINE_WITH_VECTOR(all_result, all_verb, verb, type, waits)                               \
    DEFINE_WATCHES(all_result, all_verb, verb, , type, type cmp_value,                            \
                   (WATCH(waits, type, &cmp_value, 0)))                                           \
    DEFINE_WATCHES(all_result, all_verb, verb, _vector, type, const type *cmp_values,             \
                   (WATCH(waits, type, cmp_values, sizeof(type))))
#define DEFINE_ARRAY_WAITS(name, type)                                                            \
    DEFINE_WITH_VECTOR(void, (void), name##_wait_until, type, true)                               \
    DEFINE_WITH_VECTOR(int, return, name##_test, type, false)

#define DEFINE_WAIT_WHILE_EQUAL(name, type)                                                       \
    HALYARD_DEFINE_PLAIN(void, name, (type *ivar, type cmp_value),                                \
        hy_wait_until(__func__, ivar, SHMEM_CMP_NE, (uint64_t)cmp_value, HALYARD_ELEMENT(type)))
#define DEFINE_OLD_WAIT(name, type) DEFINE_WAIT_WHILE_EQUAL(name##_wait, type)

HALYARD_DEFINE_SIGNALS
HALYARD_WAIT_TYPES(HALYARD_DEFINE_WAIT)
HALYARD_WAIT_TYPES(DEFINE_ARRAY_WAITS)

HALYARD_WAIT_TYPES(DEFINE_OLD_WAIT)
DEFINE_WAIT_WHILE_EQUAL(wait, long)
HALYARD_DEFINE_WAIT_UNTIL(wait_until, long)
/* clang-format on */
