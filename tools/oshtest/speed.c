#include "speed.h"

#include "util/clock.h"

#define SHORTEST_RUN_SECONDS 0.004
enum { RUNS = 3 };

double seconds_now(void)
{
    return (double)hy_nanoseconds() / (double)HY_SECOND;
}

static double time_run(const trial_t *trial, const steps_t *steps)
{
    const double start = seconds_now();

    trial->caller->run(steps);
    return seconds_now() - start;
}

/* The best of a few runs, each long enough to hide the launch. The first also warms up. */
static double seconds_for(const trial_t *trial, step_kind_t kind, size_t bytes)
{
    steps_t steps = {1,
                     {{kind, trial_pe(trial, 1), trial->memory->first->area,
                       trial->operands->sources, bytes, NULL, 0, 0}}};
    size_t *repeats = &steps.steps[0].repeats;
    double best;

    shmem_barrier_all();
    (void)time_run(trial, &steps);
    while ((best = time_run(trial, &steps)) < SHORTEST_RUN_SECONDS)
        *repeats = 3 * *repeats + 2;
    for (int run = 1; run < RUNS; run++) {
        const double seconds = time_run(trial, &steps);

        best = seconds < best ? seconds : best;
    }
    shmem_barrier_all();
    return best / (double)(*repeats + 1);
}

void speed_measure(const trial_t *trial)
{
    const int pe = trial_pe(trial, 1);
    const double latency = seconds_for(trial, STEP_PUT_AND_QUIET, sizeof(uint64_t));
    const double bandwidth = AREA_BYTES / seconds_for(trial, STEP_PUT, AREA_BYTES);
    row_t *row = trial_row(trial, pe);

    if (row->sums.pairs++ == 0 || bandwidth < row->lowest_bytes_per_second) {
        row->lowest_bytes_per_second = bandwidth;
        row->slowest[0] = shmem_my_pe();
        row->slowest[1] = pe;
    }
    row->sums.microseconds += 1e6 * latency;
    row->sums.bytes_per_second += bandwidth;
}
