#include "util/wait.h"

#include "util/bulletin.h"
#include "util/ending.h"

#include <sched.h>

enum { SPINS_WITH_A_CORE = 1000, SPINS_BEFORE_THE_HOOK = 8, TESTS_IN_A_TURN = 64 };
enum { FIRST_NAP_AFTER_NS = 50000000, LONGEST_NAP_NS = 1000000 };

enum { NAP_DIVISOR = 1000 };

/* So many are traffic, which a napping waiter would slow. Fewer are a sign of life. */
enum { EVENTS_THAT_ROUSE = 16 };

unsigned hy_wait_spin_limit;

static bool is_crowded;
static unsigned (*progress)(bool is_blocked);

typedef bool driver_t(void);
static driver_t *_Atomic driver;

static void choose_spin_limit(void)
{
    hy_wait_spin_limit = is_crowded ? 0 : progress ? SPINS_BEFORE_THE_HOOK : SPINS_WITH_A_CORE;
}

void hy_wait_configure(bool crowded)
{
    is_crowded = crowded;
    choose_spin_limit();
}

bool hy_wait_is_crowded(void)
{
    return is_crowded;
}

void hy_wait_set_hook(unsigned (*hook)(bool is_blocked))
{
    progress = hook;
    choose_spin_limit();
}

void hy_wait_set_driver(bool (*drive)(void))
{
    atomic_store_explicit(&driver, drive, memory_order_relaxed);
}

bool hy_wait_after_failed_test(void)
{
    static HY_THREAD_LOCAL unsigned failures;
    static HY_THREAD_LOCAL uint64_t noted_at;
    driver_t *drive = atomic_load_explicit(&driver, memory_order_relaxed);

    if (progress)
        progress(false);
    if (HY_UNLIKELY(drive))
        (void)drive();
    if (HY_LIKELY(++failures % TESTS_IN_A_TURN != 0))
        return false;
    hy_ending_poll();
    if (is_crowded)
        (void)sched_yield();

    const uint64_t now = hy_nanoseconds();
    if (now - noted_at < HY_MEMO_PERIOD_NS)
        return false;
    noted_at = now;
    return true;
}

/* Returns whether the waiter should look again at once. */
static bool run_hooks(hy_wait_t *wait, driver_t *drive)
{
    const unsigned events =
        (progress ? progress(true) : 0) + (drive && drive() ? EVENTS_THAT_ROUSE : 0);

    wait->events += events;
    if (wait->events >= EVENTS_THAT_ROUSE) {
        wait->since = wait->events = 0;
        wait->naps = false;
    }
    return events > 0 || (!is_crowded && !wait->naps && wait->spins % TESTS_IN_A_TURN != 0);
}

/* A memo bears the time before the latest look, so it is true however long ago that was. */
static bool is_memo_due(hy_wait_t *wait, uint64_t now)
{
    const uint64_t before = wait->gave_way_at;

    wait->gave_way_at = now;
    if (wait->began == 0)
        wait->began = wait->noted_at = now;
    if (before < wait->noted_at + HY_MEMO_PERIOD_NS)
        return false;
    wait->noted_at = before;
    return true;
}

bool hy_wait_give_way(hy_wait_t *wait)
{
    driver_t *drive =
        wait->holds_others_up ? NULL : atomic_load_explicit(&driver, memory_order_relaxed);

    hy_ending_poll();
    if ((progress || drive) && run_hooks(wait, drive))
        return false;

    const uint64_t now = hy_nanoseconds();
    if (wait->since == 0)
        wait->since = now;
    wait->naps = now - wait->since >= FIRST_NAP_AFTER_NS;
    if (wait->naps) {
        hy_nap(now - wait->since, NAP_DIVISOR, LONGEST_NAP_NS);
    } else {
        wait->spins = 0;
        (void)sched_yield();
    }
    return is_memo_due(wait, now);
}
