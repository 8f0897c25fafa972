#include "diag/terminate.h"

#include "diag/status.h"
#include "util/clock.h"
#include "util/flush.h"

#include <unistd.h>

enum { POLL_INTERVAL_NS = 1000000, MOST_POLLS = 2000 };

hy_terminate_hooks_t hy_terminate_hooks;

static atomic_bool is_notifying, has_notified, skips_flush;

void hy_terminate_skip_flush(void)
{
    atomic_store_explicit(&skips_flush, true, memory_order_release);
}

static uint32_t ends_with(int status)
{
    return HY_JOB_ENDS | ((uint32_t)status & HY_EXIT_CODE_MASK);
}

/* A second thread waits for the first, because its own exit would cut the notification short. */
void hy_terminate_notify(int status, bool all_exit)
{
    if (!atomic_exchange_explicit(&is_notifying, true, memory_order_acq_rel)) {
        if (hy_terminate_hooks.notify_other_hosts)
            hy_terminate_hooks.notify_other_hosts(ends_with(status));
        /* Slurm before 23.11 reports a job that it was asked to abort as killed, even for 0. */
        if (all_exit && status == 0 && hy_terminate_hooks.leave_launcher)
            hy_terminate_hooks.leave_launcher();
        else if (hy_terminate_hooks.notify_launcher)
            hy_terminate_hooks.notify_launcher(status);
        atomic_store_explicit(&has_notified, true, memory_order_release);
    }
    for (int polls = 0;
         polls < MOST_POLLS && !atomic_load_explicit(&has_notified, memory_order_acquire); polls++)
        hy_sleep(POLL_INTERVAL_NS);
}

/* The flush comes before the notification, upon which the launcher may kill this process. */
void hy_terminate(int status)
{
    if (!atomic_load_explicit(&skips_flush, memory_order_acquire))
        hy_flush_streams();
    if (hy_terminate_hooks.stop_kernels)
        hy_terminate_hooks.stop_kernels();
    hy_terminate_notify(status, false);
    _exit(status);
}

void hy_terminate_job(int status)
{
    hy_status_table_t *status_table = hy_status_table();

    while (!hy_abort_word_change(status_table, hy_abort_word(status_table), ends_with(status)))
        continue;
    hy_terminate(status);
}
