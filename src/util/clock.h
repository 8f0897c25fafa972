/* The host's monotonic time, in nanoseconds. */
#ifndef HY_UTIL_CLOCK_H
#define HY_UTIL_CLOCK_H

#include "util/base.h"

#include <time.h>

uint64_t hy_nanoseconds(void);

/* The processor time of this process's threads other than the caller. It takes system calls. */
uint64_t hy_other_threads_nanoseconds(void);

struct timespec hy_timespec(uint64_t nanoseconds);
void hy_sleep(uint64_t nanoseconds);

/* Sleeps for `waited` / `divisor`, up to `longest`. That bounds what sleeping adds to a wait. */
void hy_backoff_sleep(uint64_t waited, unsigned divisor, uint64_t longest);

#endif
