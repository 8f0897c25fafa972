#include "diag/timeout.h"

#include "diag/abort.h"
#include "diag/report.h"
#include "diag/wait_record.h"
#include "util/error.h"
#include "util/settings.h"
#include "util/system.h"
#include "util/thread.h"

#include <semaphore.h>

/* Each host reports its own PEs. This delay keeps the first from ending the others too soon. */
#define GRACE_NS HY_SECOND

static pthread_t watchdog;
static sem_t stop_request;
static bool is_running, job_spans_hosts;
static _Atomic uint64_t deadline;

static void set_deadline(void)
{
    atomic_store_explicit(&deadline, hy_nanoseconds() + hy_settings.timeout * HY_SECOND,
                          memory_order_relaxed);
}

/* Returns false if the watchdog was stopped before the deadline. */
static bool await_deadline(void)
{
    for (uint64_t end;
         hy_nanoseconds() < (end = atomic_load_explicit(&deadline, memory_order_relaxed));) {
        const struct timespec time = hy_timespec(end);

        if (sem_clockwait(&stop_request, CLOCK_MONOTONIC, &time) == 0)
            return false;
    }
    return true;
}

static void *run_watchdog(void *unused)
{
    if (!await_deadline())
        return unused;

    hy_status_table_t *status_table = hy_status_table();
    if (atomic_exchange_explicit(&status_table->is_timed_out, true, memory_order_relaxed))
        return unused;
    hy_warn("HALYARD_TIMEOUT", "the job's %zu s are over, so it ends; on %s:", hy_settings.timeout,
            hy_host_name().text);
    hy_report(status_table);
    if (job_spans_hosts || hy_status_table_count(status_table) == 1)
        hy_sleep(GRACE_NS);
    hy_abort_claim();
    hy_terminate_job(HY_EXIT_CODE_TIMED_OUT);
}

void hy_timeout_start(const char *call, bool has_other_hosts)
{
    if (hy_settings.timeout == 0 || hy_status_has_launchers_table())
        return;
    if (atomic_load_explicit(&deadline, memory_order_relaxed) == 0)
        set_deadline();
    job_spans_hosts = has_other_hosts;
    hy_check_system(call, "make a semaphore", sem_init(&stop_request, 0, 0));
    watchdog = hy_thread_start(call, run_watchdog, NULL);
    is_running = true;
}

void hy_timeout_align(void)
{
    static bool is_aligned;

    if (is_running && !is_aligned)
        set_deadline();
    is_aligned = true;
}

void hy_timeout_stop(const char *call)
{
    if (!is_running)
        return;
    is_running = false;
    hy_check_system(call, "stop a thread", sem_post(&stop_request));
    hy_thread_join(call, watchdog);
    hy_check_system(call, "destroy a semaphore", sem_destroy(&stop_request));
}
