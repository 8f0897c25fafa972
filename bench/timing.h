/* What the benchmarks share. It needs OpenSHMEM 1.4 only, so that any library can be timed. */
#ifndef BENCH_TIMING_H
#define BENCH_TIMING_H

#include <shmem.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ROUNDS = 9 };

static inline double nanoseconds(void)
{
    struct timespec now;

    (void)clock_gettime(CLOCK_MONOTONIC, &now); /* Cannot fail for this clock. */
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static inline int by_value(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;

    return (a > b) - (a < b);
}

static inline double median_of(double *times, size_t count)
{
    qsort(times, count, sizeof *times, by_value);
    return times[count / 2];
}

static inline double median(double *times)
{
    return median_of(times, ROUNDS);
}

static inline void require(int ok, const char *what)
{
    if (!ok) {
        fprintf(stderr, "PE %d: failed: %s\n", shmem_my_pe(), what);
        shmem_global_exit(1);
        abort();
    }
}

#endif
