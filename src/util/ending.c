#include "util/ending.h"

#include "util/clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { RUNNING = 0, CLAIMED = 1, ENDED = 0x100, STATUS_MASK = 0xff };
enum { NAP_NS = 1000000, MOST_NAPS = 2000 };

hy_ending_hooks_t hy_ending_hooks;

static _Atomic uint32_t own_word;
static _Atomic uint32_t *_Atomic shared_word = &own_word;
static atomic_bool telling, told;
static atomic_bool exiting;
static _Thread_local bool exiting_thread;

void hy_ending_share(_Atomic uint32_t *shared)
{
    atomic_store_explicit(&shared_word, shared, memory_order_release);
}

static _Atomic uint32_t *word(void)
{
    return atomic_load_explicit(&shared_word, memory_order_acquire);
}

bool hy_ending_is_exiting(void)
{
    return atomic_load_explicit(&exiting, memory_order_acquire);
}

/* A second thread waits for the first, whose message its exit would cut short. */
static void tell_once(int status)
{
    if (!atomic_exchange_explicit(&telling, true, memory_order_acq_rel)) {
        if (hy_ending_hooks.tell_other_hosts)
            hy_ending_hooks.tell_other_hosts(status);
        if (hy_ending_hooks.tell_launcher)
            hy_ending_hooks.tell_launcher(status);
        atomic_store_explicit(&told, true, memory_order_release);
    }
    for (int nap = 0; nap < MOST_NAPS && !atomic_load_explicit(&told, memory_order_acquire); nap++)
        hy_sleep(NAP_NS);
}

/* Output is flushed before the launcher hears, because it may kill us as soon as it does. */
static void announce(int status)
{
    fflush(NULL);
    if (hy_ending_hooks.stop_kernels)
        hy_ending_hooks.stop_kernels();
    tell_once(status);
}

static _Noreturn void leave(int status)
{
    announce(status);
    _exit(status);
}

static uint32_t ended_with(int status)
{
    return ENDED | ((uint32_t)status & STATUS_MASK);
}

static void publish(int status)
{
    atomic_store_explicit(word(), ended_with(status), memory_order_release);
}

void hy_ending_follow(int status)
{
    atomic_compare_exchange_strong_explicit(word(), &(uint32_t){RUNNING}, ended_with(status),
                                            memory_order_acq_rel, memory_order_acquire);
}

bool hy_ending_has_come(int *status)
{
    const uint32_t state = atomic_load_explicit(word(), memory_order_acquire);

    *status = (int)(state & STATUS_MASK);
    return state & ENDED;
}

void hy_ending_poll(void)
{
    int status;

    /* Other threads let the exiting one finish its handlers. */
    if (HY_UNLIKELY(hy_ending_has_come(&status)) && (exiting_thread || !hy_ending_is_exiting()))
        leave(status);
}

void hy_ending_await(uint64_t nanoseconds)
{
    for (const uint64_t end = hy_nanoseconds() + nanoseconds; hy_nanoseconds() < end;
         hy_sleep(NAP_NS))
        hy_ending_poll();
}

void hy_ending_claim(void)
{
    uint32_t expected = RUNNING;

    if (atomic_compare_exchange_strong_explicit(word(), &expected, CLAIMED, memory_order_acq_rel,
                                                memory_order_acquire))
        return;
    /* Bounded, in case the claimant dies before it has spoken. */
    hy_ending_await((uint64_t)MOST_NAPS * NAP_NS);
}

void hy_ending_abort(int status)
{
    publish(status);
    leave(status);
}

void hy_ending_exit(int status)
{
    exiting_thread = true;
    atomic_store_explicit(&exiting, true, memory_order_release);
    publish(status);
    announce(status);
    exit(status);
}
