/*
 * The CPU's one wait loop:
 *
 *     for (hy_wait_t wait = {0}; !done();)
 *         hy_wait_step(&wait);
 *
 * A plain store must end a wait, so nothing wakes a waiter: it spins, then yields, then sleeps.
 * Beside a busy process it sleeps instead of yielding. In a long wait a step periodically returns
 * true, which asks the caller to post a wait record (wait_record.h). So does the first step of a
 * wait while a report is being collected.
 *
 * On a fiber, a wait that has spun suspends the fiber instead.
 */
#ifndef HY_DIAG_WAIT_H
#define HY_DIAG_WAIT_H

#include "diag/status.h"
#include "util/clock.h"

#include <sched.h>

typedef struct {
    unsigned spins;
    unsigned events;     /* The events that the hooks have counted since `since`. */
    unsigned busy_steps; /* The steps in which they have counted any. */
    uint64_t since;      /* When spinning first ran out, or 0. */
    uint64_t began, backed_off_at, recorded_at;
    bool is_sleeping;

    /*
     * Such a wait neither calls the driver nor suspends a fiber. A wait that holds something must
     * set this, because what runs in its place could wait for that.
     */
    bool is_progress_thread;
} hy_wait_t;

extern HY_HIDDEN unsigned hy_wait_spin_limit;

/* With more PEs than processors, waits do not spin, which would only delay the PE waited for. */
void hy_wait_configure(int npes, int processors);
bool hy_wait_is_oversubscribed(void);

/*
 * Sets the progress hook, which waits and failed tests call unless it is NULL. The hook returns the
 * number of events since the thread's last call.
 */
void hy_wait_set_hook(unsigned (*hook)(bool is_blocked));

/*
 * Sets a second hook, through which waiting threads run graphs. It may wait itself, and returns
 * whether it did any work.
 */
void hy_wait_set_driver(bool (*drive)(void));

/*
 * The slow path of a step: it polls the abort word, runs the hooks, and yields or sleeps. It
 * returns whether a wait record is due.
 */
bool hy_wait_back_off(hy_wait_t *wait);

/*
 * Takes a progress request that this thread has not yet seen, unless it is running a fiber. This is
 * out of line because it uses a thread-local variable, which a fiber must not keep across a wait.
 */
bool hy_wait_take_progress_request(void);

/* The slow path of hy_spin. */
void hy_spin_back_off(void);

/* A program that tests repeatedly is waiting too. Returns whether a wait record is due. */
bool hy_wait_after_failed_test(void);

HY_INLINE void hy_pause(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

HY_INLINE bool hy_wait_must_show_progress(const hy_wait_t *wait)
{
    return wait->spins == 0 && HY_UNLIKELY(hy_count_progress_requests() != 0) && wait->began == 0 &&
           !wait->is_progress_thread && hy_wait_take_progress_request();
}

HY_INLINE bool hy_wait_step(hy_wait_t *wait)
{
    if (hy_wait_must_show_progress(wait))
        return true;
    if (HY_UNLIKELY(wait->spins++ >= hy_wait_spin_limit))
        return hy_wait_back_off(wait);
    hy_pause();
    return false;
}

/* One step of a short wait for this PE's own threads or GPU, in which no hook may run. */
HY_INLINE void hy_spin(unsigned *spins)
{
    enum { SPINS_BETWEEN_BACKOFFS = 2048 };

    if (HY_UNLIKELY(++*spins % SPINS_BETWEEN_BACKOFFS == 0))
        hy_spin_back_off();
    else
        hy_pause();
}

/*
 * One step of a wait for a word whose cache line only its sender writes. A pause would add half its
 * length to the latency, so the first polls are separated only by a load fence.
 */
HY_INLINE bool hy_wait_step_eagerly(hy_wait_t *wait)
{
#if defined(__x86_64__)
    if (HY_LIKELY(wait->spins < hy_wait_spin_limit / 4)) {
        if (hy_wait_must_show_progress(wait))
            return true;
        wait->spins++;
        __builtin_ia32_lfence();
        return false;
    }
#endif
    return hy_wait_step(wait);
}

#endif
