/* The CPU's untyped cores for waits and tests on arrays. */
#ifndef HY_RMA_WAIT_UNTIL_ARRAY_H
#define HY_RMA_WAIT_UNTIL_ARRAY_H

#include "util/base.h"

#include <halyard/operations.h>

/* Each returns what the standard's routine of that name does. */
int hy_wait_array_all(const char *call, const halyard_array_wait_t *array_wait);
size_t hy_wait_array_any(const char *call, const halyard_array_wait_t *array_wait);
size_t hy_wait_array_some(const char *call, const halyard_array_wait_t *array_wait,
                          size_t *indices);

#endif
