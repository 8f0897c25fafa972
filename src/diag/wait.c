#include "diag/wait.h"

#include "diag/abort.h"
#include "diag/status_table.h"
#include "util/fiber.h"

#include <sched.h>

enum { SPINS_WITH_A_CORE = 1000, SPINS_BEFORE_THE_HOOK = 8, POLLS_BETWEEN_YIELDS = 64 };
/* A wait that has lasted this long sleeps between its polls, for a share of its length so far. */
enum { LONG_WAIT_NS = 50000000, LONGEST_SLEEP_NS = 1000000 };

enum { LONG_WAIT_DIVISOR = 1000 };

/* Linux's time slices are at least 0.7 ms. A thread that yields back sooner was waiting too. */
enum { SLOW_YIELD_NS = 500000 };
enum { PERIOD_GROWTH = 4, LONGEST_PERIOD_NS = 250000000 };

/* A thread that sleeps instead of yielding first spins for about as long as a sleep takes. */
enum { FIRST_SLEEP_AFTER_NS = 100000, SLEEP_DIVISOR = 16 };

/*
 * This many events are real traffic, which a sleeping waiter would slow down. Fewer may be only
 * keepalives.
 */
enum { EVENTS_THAT_RESET_BACKOFF = 16 };

unsigned hy_wait_spin_limit;

/* The wake-ups of this many waiters on one processor would take much of its time. */
enum { PES_THAT_DOUBLE_SLEEPS = 8, LARGEST_SLEEP_FACTOR = 32 };

static bool is_oversubscribed;
static size_t sleep_factor = 1;
static unsigned (*progress)(bool is_blocked);

typedef bool driver_t(void);
static driver_t *_Atomic driver;

static void choose_spin_limit(void)
{
    hy_wait_spin_limit = is_oversubscribed ? 0
                         : progress        ? SPINS_BEFORE_THE_HOOK
                                           : SPINS_WITH_A_CORE;
}

void hy_wait_configure(int npes, int processors)
{
    is_oversubscribed = npes > processors;
    sleep_factor = hy_min(hy_max((size_t)(npes / processors) / PES_THAT_DOUBLE_SLEEPS * 2, 1),
                          LARGEST_SLEEP_FACTOR);
    choose_spin_limit();
}

bool hy_wait_is_oversubscribed(void)
{
    return is_oversubscribed;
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
    static HY_THREAD_LOCAL uint64_t recorded_at;
    driver_t *drive = atomic_load_explicit(&driver, memory_order_relaxed);

    if (progress)
        progress(false);
    if (HY_UNLIKELY(drive))
        (void)drive();
    if (HY_LIKELY(++failures % POLLS_BETWEEN_YIELDS != 0))
        return false;
    hy_abort_poll();
    if (is_oversubscribed)
        (void)sched_yield();

    const uint64_t now = hy_nanoseconds();
    if (now - recorded_at < HY_WAIT_RECORD_PERIOD_NS)
        return false;
    recorded_at = now;
    return true;
}

/*
 * A yield to a busy process loses the core for a whole time slice, however soon the wait ends. A
 * sleep frees the core just as well, and Linux gives it back on time, but takes at least 50 us. So
 * a thread sleeps instead for a period after its yields have been slow, and then tries them again.
 */
static HY_THREAD_LOCAL struct {
    uint64_t period, period_ends;
    uint64_t latest_end;
    uint64_t others; /* The processor time of the process's other threads by then. */
} slow_yields;

/*
 * Yields serve well enough unless the thread hardly runs between two slow ones. They also do if the
 * time went to the process's own threads, which a sleeper would keep interrupting.
 */
static void count_slow_yield(uint64_t start, uint64_t end)
{
    const uint64_t half = (end - start) / 2, others = hy_other_threads_nanoseconds();

    if (start < slow_yields.latest_end + half && others < slow_yields.others + half) {
        const bool recurs = start < slow_yields.period_ends + slow_yields.period;

        slow_yields.period =
            hy_min(PERIOD_GROWTH * (recurs ? slow_yields.period : end - start), LONGEST_PERIOD_NS);
        slow_yields.period_ends = end + slow_yields.period;
    }
    slow_yields.latest_end = end;
    slow_yields.others = others;
}

/* Returns whether it yielded. */
static bool yield_or_sleep(uint64_t now, uint64_t waited)
{
    if (now < slow_yields.period_ends) {
        if (waited >= FIRST_SLEEP_AFTER_NS)
            hy_backoff_sleep(waited, SLEEP_DIVISOR, LONGEST_SLEEP_NS);
        return false;
    }
    (void)sched_yield();
    if (!is_oversubscribed) {
        const uint64_t end = hy_nanoseconds();

        if (end - now >= SLOW_YIELD_NS)
            count_slow_yield(now, end);
    }
    return true;
}

void hy_spin_back_off(void)
{
    (void)yield_or_sleep(hy_nanoseconds(), FIRST_SLEEP_AFTER_NS);
}

/* Returns whether the hooks have counted any event. */
static bool run_hooks(hy_wait_t *wait, driver_t *drive)
{
    const unsigned events =
        (progress ? progress(true) : 0) + (drive && drive() ? EVENTS_THAT_RESET_BACKOFF : 0);

    wait->events += events;
    if (wait->events >= EVENTS_THAT_RESET_BACKOFF) {
        wait->since = wait->events = 0;
        wait->is_sleeping = false;
    }
    return events > 0;
}

/*
 * A wait record is stamped with a time before the latest failed poll, so it is true even if the
 * thread has been descheduled since.
 */
static bool is_record_due(hy_wait_t *wait, uint64_t now)
{
    const uint64_t before = wait->backed_off_at;

    wait->backed_off_at = now;
    if (wait->began == 0)
        wait->began = wait->recorded_at = now;
    if (before < wait->recorded_at + HY_WAIT_RECORD_PERIOD_NS)
        return false;
    wait->recorded_at = before;
    return true;
}

bool hy_wait_take_progress_request(void)
{
    if (!hy_is_progress_requested() || hy_fiber_current())
        return false;
    hy_take_progress_request();
    return true;
}

/* The thread that polls the fiber does the backing off. A new wait means that another has ended. */
static bool suspend_fiber(hy_wait_t *wait)
{
    hy_fiber_yield(wait->began == 0 || wait->events > 0);
    wait->is_sleeping = true;
    wait->events = progress ? progress(true) : 0;
    return is_record_due(wait, hy_nanoseconds());
}

bool hy_wait_back_off(hy_wait_t *wait)
{
    if (!wait->is_progress_thread && hy_fiber_current())
        return suspend_fiber(wait);

    driver_t *drive =
        wait->is_progress_thread ? NULL : atomic_load_explicit(&driver, memory_order_relaxed);

    hy_abort_poll();
    if (progress || drive) {
        /* The first event often ends the wait. A wait that outlasts it needs records too. */
        if (run_hooks(wait, drive))
            return wait->busy_steps++ > 0 && is_record_due(wait, hy_nanoseconds());
        if (!is_oversubscribed && !wait->is_sleeping && wait->spins % POLLS_BETWEEN_YIELDS != 0)
            return false;
    }

    const uint64_t now = hy_nanoseconds();
    if (wait->since == 0)
        wait->since = now;
    wait->is_sleeping = now - wait->since >= LONG_WAIT_NS;
    if (wait->is_sleeping)
        hy_backoff_sleep((now - wait->since) * sleep_factor, LONG_WAIT_DIVISOR,
                         sleep_factor * LONGEST_SLEEP_NS);
    else if (yield_or_sleep(now, now - wait->since))
        wait->spins = 0;
    return is_record_due(wait, now);
}
