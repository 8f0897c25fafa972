#include "util/clock.h"

HY_INLINE uint64_t read_clock(clockid_t clock)
{
    struct timespec now = {0};

    (void)clock_gettime(clock, &now); /* Cannot fail for the clocks that this file reads. */
    return (uint64_t)now.tv_sec * HY_SECOND + (uint64_t)now.tv_nsec;
}

uint64_t hy_nanoseconds(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

uint64_t hy_other_threads_nanoseconds(void)
{
    const uint64_t own = read_clock(CLOCK_THREAD_CPUTIME_ID);

    return hy_saturating_subtract(read_clock(CLOCK_PROCESS_CPUTIME_ID), own);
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

void hy_backoff_sleep(uint64_t waited, unsigned divisor, uint64_t longest)
{
    hy_sleep(hy_min(waited / divisor, longest));
}
