/*
 * The CPU's one wait loop:
 *
 *     for (hy_wait_t wait = {0}; !done();)
 *         hy_wait_step(&wait);
 *
 * A plain store must end a wait, so nothing wakes a waiter: it spins, then yields, then naps.
 * Beside a busy process it sleeps instead of yielding. In a long wait a step now and then returns
 * true, for the caller to leave a memo (memos.h). So does the first step of a wait while a report
 * is being made.
 */
#ifndef HY_DIAG_WAIT_H
#define HY_DIAG_WAIT_H

#include "diag/status.h"
#include "util/clock.h"

#include <sched.h>

typedef struct {
    unsigned spins;
    unsigned events;     /* That the hook has counted since `since`. */
    unsigned busy_steps; /* In which it has counted any. */
    uint64_t since;      /* When spinning first ran out, or 0. */
    uint64_t began, gave_way_at, noted_at;
    bool naps;
    bool is_progress_thread; /* So it takes on no work of the driver's. */
} hy_wait_t;

extern HY_HIDDEN unsigned hy_wait_spin_limit;

/* `crowded`: there are more PEs than processors, so spinning only delays the PE waited for. */
void hy_wait_configure(bool crowded);
bool hy_wait_is_oversubscribed(void);

/*
 * Waits and failed tests call `hook`, unless it is NULL. It returns how much has happened since the
 * thread's last call.
 */
void hy_wait_set_hook(unsigned (*hook)(bool is_blocked));

/* They also call `drive`, unless it is NULL. It may wait itself, and says whether it did anything.
 */
void hy_wait_set_driver(bool (*drive)(void));

bool hy_wait_give_way(hy_wait_t *wait);
void hy_spin_give_way(void);

/* A program that tests again and again is waiting too. */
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
    if (wait->spins != 0 || HY_LIKELY(!hy_is_progress_requested()) || wait->began != 0 ||
        wait->is_progress_thread)
        return false;
    hy_take_progress_request();
    return true;
}

HY_INLINE bool hy_wait_step(hy_wait_t *wait)
{
    if (hy_wait_must_show_progress(wait))
        return true;
    if (HY_UNLIKELY(wait->spins++ >= hy_wait_spin_limit))
        return hy_wait_give_way(wait);
    hy_pause();
    return false;
}

/* For a short wait on this PE's own threads or GPU, during which the hook must not run. */
HY_INLINE void hy_spin(unsigned *spins)
{
    enum { SPINS_IN_A_TURN = 2048 };

    if (HY_UNLIKELY(++*spins % SPINS_IN_A_TURN == 0))
        hy_spin_give_way();
    else
        hy_pause();
}

/*
 * For a word whose cache line only its sender writes. A pause would add half its length to the
 * latency, so the first polls only wait for each other.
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
