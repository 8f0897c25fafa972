/* The CPU's untyped cores for waits and tests on arrays. */
#ifndef HY_CORE_WATCH_ARRAY_H
#define HY_CORE_WATCH_ARRAY_H

#include "util/base.h"

#include <halyard/operations.h>

typedef struct {
    const char *call;
    bool waits; /* Else it looks once. */
    const void *ivars;
    size_t count;
    halyard_element_t element;
    const int *status;
    int cmp;
    const void *values;
    size_t value_step; /* 0 if one value serves all elements. */
} hy_array_watch_t;

/* Each returns what the standard's routine of that name does. */
int hy_watch_all(const hy_array_watch_t *watch);
size_t hy_watch_any(const hy_array_watch_t *watch);
size_t hy_watch_some(const hy_array_watch_t *watch, size_t *indices);

#endif
