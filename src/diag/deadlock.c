#include "diag/deadlock.h"

#include "diag/stall.h"
#include "util/error.h"
#include "util/system.h"
#include "util/thread.h"

#include <halyard/operations.h>
#include <limits.h>

#define WARN_AFTER_NS (5 * HY_SECOND)

#define EXITED "PE %d on %s exited without shmem_finalize"
#define EXIT_REMEDY "let it finish its part first, or end the job with shmem_global_exit"

static hy_deadlock_job_t job;
static int threads_before_start;
static atomic_int dependencies_threads;

static int count_others_threads(void)
{
    return hy_count_threads(INT_MAX) - hy_thread_count();
}

void hy_deadlock_prepare(void)
{
    threads_before_start = count_others_threads();
}

/* PMIx's thread may be left from an earlier init. */
static void count_dependencies_threads(void)
{
    const int started = count_others_threads() - threads_before_start;

    if (started > atomic_load_explicit(&dependencies_threads, memory_order_relaxed))
        atomic_store_explicit(&dependencies_threads, started, memory_order_relaxed);
}

/* It takes system calls, and is false if there is no telling. */
static bool program_has_one_thread(void)
{
    const int expected =
        1 + hy_thread_count() + atomic_load_explicit(&dependencies_threads, memory_order_relaxed);

    return hy_count_threads(expected + 1) == expected;
}

static _Noreturn void reject_exit(const char *call, int pe)
{
    hy_fatal(call, EXITED ", while other PEs wait for it; " EXIT_REMEDY, pe, hy_host_name().text);
}

static bool has_exited(const hy_pe_status_t *page)
{
    return page && hy_pe_status_phase(page) == HY_PHASE_EXITING;
}

void hy_deadlock_reject_if_exited(const char *call, int pe)
{
    if (has_exited(hy_status_table_find(hy_status_table(), pe)))
        reject_exit(call, pe);
}

static void look_for_exits(const hy_wait_record_t *record)
{
    const hy_status_table_t *status_table = hy_status_table();

    if (!atomic_load_explicit(&status_table->has_exits, memory_order_acquire))
        return;
    for (int member = 0; member < record->wait_group.size; member++) {
        const int pe = record->wait_group.start + member * record->wait_group.stride;
        const hy_pe_status_t *page = hy_status_table_find(status_table, pe);

        if (has_exited(page) &&
            atomic_load_explicit(&page->phase_began, memory_order_relaxed) + HY_STALL_NS <=
                record->stamp)
            reject_exit(record->call, pe);
    }
}

static bool holds_up(const hy_wait_record_t *ours, const hy_pe_status_t *their_page,
                     const hy_wait_record_t *theirs)
{
    const hy_wait_group_t *wait_group = &theirs->wait_group;
    const hy_interval_t both = hy_interval_overlap(hy_pe_status_idle_wait(hy_own_status(), ours),
                                                   hy_pe_status_idle_wait(their_page, theirs));

    return !theirs->is_on_gpu && wait_group->is_intra_node &&
           (wait_group->tag == 0 || wait_group->tag != ours->wait_group.tag) &&
           halyard_position_in(wait_group->start, wait_group->stride, wait_group->size, job.pe) >=
               0 &&
           hy_interval_milliseconds(both) >= HY_STALL_MS;
}

/* Different collectives on one team are caught at once, by their signatures. */
static void look_for_each_other(const hy_wait_record_t *ours, int awaited_pe)
{
    const hy_pe_status_t *page = hy_status_table_find(hy_status_table(), awaited_pe);
    hy_wait_record_t records[HY_WAIT_RECORDS_OF_A_PE];
    const int count = page && !has_exited(page) ? hy_pe_status_read(page, ours->began, records) : 0;

    for (const hy_wait_record_t *theirs = records; theirs < records + count; theirs++)
        if (holds_up(ours, page, theirs))
            hy_fatal(ours->call,
                     "PE %d waits for PE %d here, but PE %d waits for PE %d in %s%s; make the same "
                     "collective calls in the same order on all PEs",
                     job.pe, awaited_pe, awaited_pe, job.pe, theirs->call,
                     ours->wait_group.tag && theirs->wait_group.tag
                         ? ", on another team or active set"
                         : "");
}

static bool is_first_to_have_exited(void)
{
    for (const hy_pe_status_t *page = hy_status_table()->pages; page < hy_own_status(); page++)
        if (has_exited(page))
            return false;
    return true;
}

/* Anyone might write a word, so a wait for one is hopeless only when all PEs wait. */
static void watch_the_rest(const hy_wait_record_t *record)
{
    static bool has_warned;
    hy_status_table_t *status_table = hy_status_table();

    if (!is_first_to_have_exited())
        return;
    hy_status_table_request_dump(status_table, HY_WAIT_RECORD_LIFE_NS);

    const hy_stall_t here = hy_stall_measure(status_table);
    bool has_waiter = here.has_waiter;
    if (here.milliseconds >= HY_STALL_MS &&
        (!job.are_other_hosts_stalled || job.are_other_hosts_stalled(record->call, &has_waiter)) &&
        has_waiter)
        reject_exit(record->call, job.pe);
    if (record->stamp - record->began >= WARN_AFTER_NS && !has_warned) {
        has_warned = true;
        hy_warn(record->call,
                EXITED "; if PEs that still run wait for it, the job hangs: " EXIT_REMEDY, job.pe,
                hy_host_name().text);
    }
}

/* A PE in the job's last meeting has done its part, whatever threads it still has. */
static bool has_one_thread(const hy_pe_status_t *page)
{
    return hy_pe_status_phase(page) != HY_PHASE_RUNNING ||
           (!atomic_load_explicit(&page->has_background, memory_order_acquire) &&
            program_has_one_thread());
}

/*
 * The waiter checks for itself, between its looks. A check made only at the verdict would miss a
 * thread or a transfer that has just ended a wait, and is gone.
 */
static void check_idleness(const hy_wait_record_t *record)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static uint64_t begun, idle_at; /* The latter is 0 if the latest check found work. */
    hy_pe_status_t *page = hy_own_status();
    hy_traffic_t traffic = {.has_arrived = true};

    if (!hy_try_lock(record->call, &lock))
        return;
    if (!has_one_thread(page)) {
        idle_at = 0;
    } else if (!job.try_sample_traffic || job.try_sample_traffic(record->call, &traffic)) {
        if (traffic.has_arrived)
            hy_pe_status_note_idle(page, idle_at >= record->began && traffic.begun == begun);
        idle_at = traffic.has_arrived ? hy_nanoseconds() : 0;
        begun = traffic.begun;
    }
    hy_unlock(record->call, &lock);
}

static void check_wait(const hy_wait_record_t *record, int awaited_pe)
{
    const hy_phase_t phase = hy_pe_status_phase(hy_own_status());

    check_idleness(record);
    if (phase == HY_PHASE_EXITING && record->wait_group.tag == job.world_tag)
        watch_the_rest(record);
    if (!record->wait_group.is_intra_node || record->stamp - record->began < HY_STALL_NS)
        return;
    if (phase == HY_PHASE_RUNNING)
        look_for_exits(record);
    if (phase != HY_PHASE_EXITING && awaited_pe >= 0)
        look_for_each_other(record, awaited_pe);
}

void hy_deadlock_start(const hy_deadlock_job_t *running)
{
    job = *running;
    count_dependencies_threads();
    hy_wait_record_set_checker(check_wait);
}

void hy_deadlock_stop(void)
{
    hy_wait_record_set_checker(NULL);
}
