/*
 * Ten times as many objects must cost about ten times the processor time. The margin is for caches,
 * logarithms and a busy machine; a quadratic cost would be a hundred times.
 */
#ifndef TESTS_SCALING_GROWTH_H
#define TESTS_SCALING_GROWTH_H

#include "../support/check.h"

#include <stdbool.h>
#include <time.h>

enum { FACTOR = 10, MOST_RATIO = 45, TRIES = 5 };

/* Other threads spin for as long as a busy machine makes them, so only this one's time counts. */
static inline double seconds_for(void (*work)(int count), int count)
{
    struct timespec start, end;

    CHECK(clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start) == 0);
    work(count);
    CHECK(clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end) == 0);
    return (double)(end.tv_sec - start.tv_sec) + 1e-9 * (double)(end.tv_nsec - start.tv_nsec);
}

static inline void check_growth(const char *name, void (*work)(int count), int count)
{
    bool is_linear = false;

    work(count); /* This takes the pages that later rounds reuse. */
    for (int try = 0; try < TRIES && !is_linear; try++) {
        const double few = seconds_for(work, count / FACTOR), many = seconds_for(work, count);

        printf("%s: %.2f ms for %d, %.2f ms for %d\n", name, 1e3 * few, count / FACTOR, 1e3 * many,
               count);
        is_linear = many < MOST_RATIO * few;
    }
    CHECK(is_linear);
}

#endif
