#include "diag/terminate.h"

#include "diag/status.h"
#include "util/clock.h"
#include "util/flush.h"

#include <unistd.h>

enum { NAP_NS = 1000000, MOST_NAPS = 2000 };

hy_terminate_hooks_t hy_terminate_hooks;

static atomic_bool telling, told, skips_flush;

void hy_terminate_skip_flush(void)
{
    atomic_store_explicit(&skips_flush, true, memory_order_release);
}

static uint32_t ends_with(int status)
{
    return HY_JOB_ENDS | ((uint32_t)status & HY_EXIT_CODE_MASK);
}

/* A second thread waits for the first, whose message its exit would cut short. */
void hy_terminate_notify(int status)
{
    if (!atomic_exchange_explicit(&telling, true, memory_order_acq_rel)) {
        if (hy_terminate_hooks.tell_other_hosts)
            hy_terminate_hooks.tell_other_hosts(ends_with(status));
        if (hy_terminate_hooks.tell_launcher)
            hy_terminate_hooks.tell_launcher(status);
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
    if (hy_terminate_hooks.stop_kernels)
        hy_terminate_hooks.stop_kernels();
    hy_terminate_notify(status);
    _exit(status);
}

void hy_terminate_job(int status)
{
    hy_status_table_t *status_table = hy_status_table();

    while (!hy_abort_word_change(status_table, hy_abort_word(status_table), ends_with(status)))
        continue;
    hy_terminate(status);
}
