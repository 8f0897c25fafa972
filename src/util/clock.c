#include "util/clock.h"

uint64_t hy_nanoseconds(void)
{
    struct timespec now = {0};

    (void)clock_gettime(CLOCK_MONOTONIC, &now); /* Cannot fail for this clock. */
    return (uint64_t)now.tv_sec * HY_SECOND + (uint64_t)now.tv_nsec;
}

struct timespec hy_timespec(uint64_t nanoseconds)
{
    return (struct timespec){(time_t)(nanoseconds / HY_SECOND), (long)(nanoseconds % HY_SECOND)};
}

void hy_sleep(uint64_t nanoseconds)
{
    const struct timespec span = hy_timespec(nanoseconds);

    (void)nanosleep(&span, NULL); /* A signal only shortens it. */
}

void hy_nap(uint64_t waited, unsigned divisor, uint64_t longest)
{
    hy_sleep(hy_min(waited / divisor, longest));
}
