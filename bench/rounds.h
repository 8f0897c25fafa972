/* Times a piece of CPU work beside its floor, in alternating rounds. All PEs call. */
#ifndef BENCH_ROUNDS_H
#define BENCH_ROUNDS_H

#include "timing.h"

typedef void work_t(long calls);

#define ROUND_NS 5e6

static inline double time_round(work_t *work, long calls)
{
    shmem_barrier_all();

    const double start = nanoseconds();
    work(calls);
    shmem_quiet();
    return nanoseconds() - start;
}

/* As many calls as fill a round on PE 0. */
static inline long calibrate(work_t *work)
{
    static long enough;

    for (long calls = 2;; calls *= 2) {
        enough = time_round(work, calls) >= ROUND_NS;
        shmem_barrier_all();

        const long done = shmem_long_g(&enough, 0);
        shmem_barrier_all();
        if (done)
            return calls;
    }
}

/* Prints "name nanoseconds floor". `floor` may be NULL. The last round to run is one of `work`. */
static inline void measure(const char *name, work_t *work, work_t *floor)
{
    const long floor_calls = floor ? calibrate(floor) : 0, calls = calibrate(work);
    double times[ROUNDS], floors[ROUNDS];

    for (int round = 0; round < ROUNDS; round++) {
        floors[round] = floor ? time_round(floor, floor_calls) / (double)floor_calls : 0;
        times[round] = time_round(work, calls) / (double)calls;
    }
    shmem_barrier_all();
    if (shmem_my_pe() == 0 && floor)
        printf("%-20s %12.2f %12.2f\n", name, median(times), median(floors));
    else if (shmem_my_pe() == 0)
        printf("%-20s %12.2f %12s\n", name, median(times), "-");
}

#endif
