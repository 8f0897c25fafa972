#include "util/ending.h"

#include "util/clock.h"
#include "util/flush.h"
#include "util/global_exit.h"
#include "util/memos.h"

#include <unistd.h>

enum { NAP_NS = 1000000, MOST_NAPS = 2000 };

hy_ending_hooks_t hy_ending_hooks;

static _Atomic uint32_t *_Atomic shared_word; /* NULL while the bulletin is this PE's own. */
static atomic_bool telling, told;

void hy_ending_share(_Atomic uint32_t *shared)
{
    atomic_store_explicit(&shared_word, shared, memory_order_release);
}

static _Atomic uint32_t *word(void)
{
    _Atomic uint32_t *shared = atomic_load_explicit(&shared_word, memory_order_acquire);

    return shared ? shared : &hy_memos_bulletin()->ending;
}

static uint32_t ends_with(int status)
{
    return HY_JOB_ENDS | ((uint32_t)status & HY_STATUS_MASK);
}

/* A second thread waits for the first, whose message its exit would cut short. */
void hy_ending_tell(int status)
{
    if (!atomic_exchange_explicit(&telling, true, memory_order_acq_rel)) {
        if (hy_ending_hooks.tell_other_hosts)
            hy_ending_hooks.tell_other_hosts(ends_with(status));
        if (hy_ending_hooks.tell_launcher)
            hy_ending_hooks.tell_launcher(status);
        atomic_store_explicit(&told, true, memory_order_release);
    }
    for (int nap = 0; nap < MOST_NAPS && !atomic_load_explicit(&told, memory_order_acquire); nap++)
        hy_sleep(NAP_NS);
}

/* Output is flushed before the launcher hears, because it may kill us as soon as it does. */
static _Noreturn void leave(int status)
{
    if (!hy_global_exit_is_following())
        hy_flush_streams();
    if (hy_ending_hooks.stop_kernels)
        hy_ending_hooks.stop_kernels();
    hy_ending_tell(status);
    _exit(status);
}

void hy_ending_follow(uint32_t news)
{
    if (news & HY_HOST_HAS_FLUSHED)
        hy_global_exit_count_report();
    else
        hy_ending_word_advance(hy_memos_bulletin(),
                               (news & HY_JOB_EXITS ? HY_JOB_EXITS : HY_JOB_ENDS) |
                                   (news & HY_STATUS_MASK));
}

void hy_ending_poll(void)
{
    const uint32_t state = atomic_load_explicit(word(), memory_order_acquire);

    if (HY_LIKELY(!(state & (HY_JOB_ENDS | HY_JOB_EXITS))))
        return;
    if ((state & HY_JOB_EXITS) || hy_global_exit_was_called() || hy_global_exit_is_following())
        hy_global_exit_follow((int)(state & HY_STATUS_MASK));
    else
        leave((int)(state & HY_STATUS_MASK));
}

void hy_ending_await(uint64_t nanoseconds)
{
    for (const uint64_t end = hy_nanoseconds() + nanoseconds; hy_nanoseconds() < end;
         hy_sleep(NAP_NS))
        hy_ending_poll();
}

void hy_ending_claim(void)
{
    /* The wait is bounded, in case the claimant dies before it has spoken. */
    if (!hy_ending_word_change(hy_memos_bulletin(), HY_JOB_RUNS, HY_JOB_CLAIMED))
        hy_ending_await((uint64_t)MOST_NAPS * NAP_NS);
}

void hy_ending_abort(int status)
{
    hy_bulletin_t *bulletin = hy_memos_bulletin();

    while (!hy_ending_word_change(bulletin, hy_ending_word(bulletin), ends_with(status)))
        continue;
    leave(status);
}
