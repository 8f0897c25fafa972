#include "diag/terminate.h"

#include "diag/status.h"
#include "util/clock.h"
#include "util/flush.h"

#include <unistd.h>

enum { NAP_NS = 1000000, MOST_NAPS = 2000 };

hy_ending_hooks_t hy_ending_hooks;

static atomic_bool telling, told, skips_flush;

void hy_terminate_skip_flush(void)
{
    atomic_store_explicit(&skips_flush, true, memory_order_release);
}

static uint32_t ends_with(int status)
{
    return HY_JOB_ENDS | ((uint32_t)status & HY_STATUS_MASK);
}

/* A second thread waits for the first, whose message its exit would cut short. */
void hy_terminate_notify(int status)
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
void hy_terminate(int status)
{
    if (!atomic_load_explicit(&skips_flush, memory_order_acquire))
        hy_flush_streams();
    if (hy_ending_hooks.stop_kernels)
        hy_ending_hooks.stop_kernels();
    hy_terminate_notify(status);
    _exit(status);
}

void hy_terminate_job(int status)
{
    hy_bulletin_t *bulletin = hy_memos_bulletin();

    while (!hy_ending_word_change(bulletin, hy_ending_word(bulletin), ends_with(status)))
        continue;
    hy_terminate(status);
}
