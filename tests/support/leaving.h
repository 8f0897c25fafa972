/* Lets a script time the end of a job, from the moment that a PE leaves it. */
#ifndef TESTS_SUPPORT_LEAVING_H
#define TESTS_SUPPORT_LEAVING_H

#include "check.h"

#include <time.h>

static inline void print_time(void)
{
    struct timespec now;

    CHECK(clock_gettime(CLOCK_REALTIME, &now) == 0);
    printf("left at %lld\n", now.tv_sec * 1000LL + now.tv_nsec / 1000000);
}

#endif
