#include "util/clock.h"

#include <time.h>

uint64_t hy_nanoseconds(void)
{
    struct timespec now = {0};

    (void)clock_gettime(CLOCK_MONOTONIC, &now); /* Cannot fail for this clock. */
    return (uint64_t)now.tv_sec * HY_SECOND + (uint64_t)now.tv_nsec;
}

void hy_sleep(uint64_t nanoseconds)
{
    const struct timespec span = {(time_t)(nanoseconds / HY_SECOND),
                                  (long)(nanoseconds % HY_SECOND)};

    (void)nanosleep(&span, NULL); /* A signal only shortens it. */
}
