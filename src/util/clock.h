/* The host's monotonic time, in nanoseconds. */
#ifndef HY_UTIL_CLOCK_H
#define HY_UTIL_CLOCK_H

#include "util/base.h"

uint64_t hy_nanoseconds(void);
void hy_sleep(uint64_t nanoseconds);

#endif
