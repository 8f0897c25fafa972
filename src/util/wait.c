#include "util/wait.h"

#include "util/ending.h"

#include <sched.h>
#include <time.h>

enum { SPINS_WITH_A_CORE = 1000, TESTS_IN_A_TURN = 64 };
enum { SECOND_NS = 1000000000, FIRST_NAP_AFTER_NS = 50000000, LONGEST_NAP_NS = 1000000 };

/* A nap lasts this share of the wait so far, which bounds what napping can add to it. */
enum { NAP_DIVISOR = 1000 };

unsigned hy_wait_spin_limit;

void hy_wait_configure(bool crowded)
{
    hy_wait_spin_limit = crowded ? 0 : SPINS_WITH_A_CORE;
}

bool hy_wait_is_crowded(void)
{
    return hy_wait_spin_limit == 0;
}

void hy_wait_note_failed_test(void)
{
    static HY_THREAD_LOCAL unsigned failures;

    if (HY_LIKELY(++failures % TESTS_IN_A_TURN != 0))
        return;
    hy_ending_poll();
    if (hy_wait_is_crowded())
        (void)sched_yield();
}

uint64_t hy_nanoseconds(void)
{
    struct timespec now = {0};

    (void)clock_gettime(CLOCK_MONOTONIC, &now); /* Cannot fail for this clock. */
    return (uint64_t)now.tv_sec * SECOND_NS + (uint64_t)now.tv_nsec;
}

void hy_sleep(uint64_t nanoseconds)
{
    const struct timespec span = {(time_t)(nanoseconds / SECOND_NS),
                                  (long)(nanoseconds % SECOND_NS)};

    (void)nanosleep(&span, NULL); /* A signal only shortens it. */
}

void hy_wait_give_way(hy_wait_t *wait)
{
    const uint64_t now = hy_nanoseconds();

    hy_ending_poll();
    if (wait->since == 0)
        wait->since = now;
    if (now - wait->since < FIRST_NAP_AFTER_NS) {
        wait->spins = 0;
        (void)sched_yield();
    } else {
        hy_sleep(hy_min((now - wait->since) / NAP_DIVISOR, LONGEST_NAP_NS));
    }
}
