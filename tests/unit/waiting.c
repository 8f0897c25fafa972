/* How a wait backs off, under a simulated clock and scheduler. The linker wraps their functions. */
#include "../support/check.h"

#include "diag/wait.h"

#define SLICE_NS (4 * HY_MILLISECOND)
enum { STEP_NS = 25, SLEEP_SLACK_NS = 50000, LATE_NS = 300000, WAITS = 2000 };

static uint64_t now = HY_SECOND, siblings_time, yield_ns;
static bool yields_to_sibling;
static int sleeps;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
int __wrap_clock_gettime(clockid_t clock, struct timespec *time);
int __wrap_nanosleep(const struct timespec *span, struct timespec *rest);
int __wrap_sched_yield(void);

int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
    *time = hy_timespec(clock == CLOCK_MONOTONIC            ? now
                        : clock == CLOCK_PROCESS_CPUTIME_ID ? siblings_time
                                                            : 0);
    return 0;
}

int __wrap_nanosleep(const struct timespec *span, struct timespec *rest)
{
    (void)rest;
    now += (uint64_t)span->tv_nsec + SLEEP_SLACK_NS;
    sleeps++;
    return 0;
}

int __wrap_sched_yield(void)
{
    now += yield_ns;
    siblings_time += yields_to_sibling ? yield_ns : 0;
    return 0;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void wait_for_a_pe(uint64_t end)
{
    for (hy_wait_t wait = {0}; now < end; now += STEP_NS)
        (void)hy_wait_step(&wait);
}

static void wait_for_the_gpu(uint64_t end)
{
    for (unsigned spins = 0; now < end; now += STEP_NS)
        hy_spin(&spins);
}

/* Returns the mean time by which a wait outlasts its cause. */
static uint64_t mean_delay(void (*wait_until)(uint64_t end), int waits, uint64_t work_ns)
{
    uint64_t delay = 0;

    sleeps = 0;
    for (int i = 0; i < waits; i++) {
        const uint64_t end = (now += work_ns) + LATE_NS;

        wait_until(end);
        delay += now - end;
    }
    return delay / (uint64_t)waits;
}

/* Advances the clock by longer than a thread remembers its slow yields. */
static void begin_case(uint64_t yield_takes)
{
    now += HY_SECOND;
    yield_ns = yield_takes;
}

int main(void)
{
    hy_wait_configure(2, 2);

    /* A busy process takes a slice at each yield. Once it has gone, waits are prompt again. */
    begin_case(SLICE_NS);
    CHECK(mean_delay(wait_for_a_pe, WAITS, 0) < LATE_NS / 2);
    yield_ns = 1000;
    (void)mean_delay(wait_for_a_pe, WAITS / 2, 0);
    CHECK(mean_delay(wait_for_a_pe, 100, 0) < 2000 && sleeps == 0);
    begin_case(SLICE_NS);
    CHECK(mean_delay(wait_for_the_gpu, WAITS, 0) < LATE_NS / 2);

    /* One slow yield changes nothing. */
    begin_case(SLICE_NS);
    (void)mean_delay(wait_for_a_pe, 1, 0);
    yield_ns = 1000;
    CHECK(mean_delay(wait_for_a_pe, 100, 0) < 2000 && sleeps == 0);

    /* Two PEs or jobs are time-sliced on one core. */
    begin_case(SLICE_NS);
    (void)mean_delay(wait_for_a_pe, 100, SLICE_NS);
    CHECK(sleeps == 0);

    /* Another thread of the program computes on the core. */
    begin_case(SLICE_NS);
    yields_to_sibling = true;
    (void)mean_delay(wait_for_a_pe, 100, 0);
    CHECK(sleeps == 0);
    yields_to_sibling = false;

    /* There are more PEs than processors. */
    begin_case(SLICE_NS);
    hy_wait_configure(3, 2);
    (void)mean_delay(wait_for_a_pe, 100, 0);
    CHECK(sleeps == 0);
    return EXIT_SUCCESS;
}
