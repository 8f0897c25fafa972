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
static atomic_int dependency_threads;

/* Counts the threads that neither this library nor CUDA has started. */
static int count_foreign_threads(void)
{
    return hy_count_threads(INT_MAX) - hy_thread_count();
}

void hy_deadlock_prepare(void)
{
    threads_before_start = count_foreign_threads();
}

/* PMIx's thread may be left from an earlier init. */
static void count_dependency_threads(void)
{
    const int started = count_foreign_threads() - threads_before_start;

    if (started > atomic_load_explicit(&dependency_threads, memory_order_relaxed))
        atomic_store_explicit(&dependency_threads, started, memory_order_relaxed);
}

/* This takes system calls. It returns false if the threads cannot be counted. */
static bool program_has_one_thread(void)
{
    const int expected =
        1 + hy_thread_count() + atomic_load_explicit(&dependency_threads, memory_order_relaxed);

    return hy_count_threads(expected + 1) == expected;
}

static _Noreturn void reject_exit(const char *call, int pe)
{
    hy_fatal(call, EXITED ", while other PEs wait for it; " EXIT_REMEDY, pe, hy_host_name().text);
}

static bool has_exited(const hy_pe_status_t *pe_status)
{
    return pe_status && hy_pe_status_phase(pe_status) == HY_PHASE_EXITING;
}

void hy_deadlock_reject_if_exited(const char *call, int pe)
{
    if (has_exited(hy_status_table_find(hy_status_table(), pe)))
        reject_exit(call, pe);
}

/* Ends the job if a member of the wait group has exited, and the wait has outlasted that. */
static void check_for_exited_members(const hy_wait_record_t *record)
{
    const hy_status_table_t *status_table = hy_status_table();

    if (!atomic_load_explicit(&status_table->has_exits, memory_order_acquire))
        return;
    for (int member = 0; member < record->wait_group.size; member++) {
        const int pe = record->wait_group.start + member * record->wait_group.stride;
        const hy_pe_status_t *pe_status = hy_status_table_find(status_table, pe);

        if (has_exited(pe_status) &&
            atomic_load_explicit(&pe_status->phase_began, memory_order_relaxed) + HY_STALL_NS <=
                record->stamp)
            reject_exit(record->call, pe);
    }
}

static bool is_mutual_wait(const hy_wait_record_t *ours, const hy_pe_status_t *their_status,
                           const hy_wait_record_t *theirs)
{
    const hy_wait_group_t *wait_group = &theirs->wait_group;
    const hy_interval_t both = hy_interval_overlap(hy_pe_status_idle_wait(hy_own_status(), ours),
                                                   hy_pe_status_idle_wait(their_status, theirs));

    return !theirs->is_on_gpu && wait_group->is_intra_node &&
           (wait_group->tag == 0 || wait_group->tag != ours->wait_group.tag) &&
           halyard_position_in(wait_group->start, wait_group->stride, wait_group->size, job.pe) >=
               0 &&
           hy_interval_milliseconds(both) >= HY_STALL_MS;
}

/* Different collectives on one team are caught at once, by their signatures. */
static void check_for_mutual_wait(const hy_wait_record_t *ours, int awaited_pe)
{
    const hy_pe_status_t *pe_status = hy_status_table_find(hy_status_table(), awaited_pe);
    hy_wait_record_t records[HY_WAIT_RECORDS_OF_A_PE];
    const int count = pe_status && !has_exited(pe_status)
                          ? hy_pe_status_read(pe_status, ours->began, records)
                          : 0;

    for (const hy_wait_record_t *theirs = records; theirs < records + count; theirs++)
        if (is_mutual_wait(ours, pe_status, theirs))
            hy_fatal(ours->call,
                     "PE %d waits for PE %d here, but PE %d waits for PE %d in %s%s; make the same "
                     "collective calls in the same order on all PEs",
                     job.pe, awaited_pe, awaited_pe, job.pe, theirs->call,
                     ours->wait_group.tag && theirs->wait_group.tag
                         ? ", on another team or active set"
                         : "");
}

static bool is_lowest_exited_pe(void)
{
    for (const hy_pe_status_t *pe_status = hy_status_table()->pes; pe_status < hy_own_status();
         pe_status++)
        if (has_exited(pe_status))
            return false;
    return true;
}

/*
 * This runs on a PE that has exited without shmem_finalize. Any PE might still write the word that
 * another waits for, so such a wait is a deadlock only when the whole job has stalled.
 */
static void check_for_job_stall(const hy_wait_record_t *record)
{
    static bool has_warned;
    hy_status_table_t *status_table = hy_status_table();

    if (!is_lowest_exited_pe())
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

/* A PE in the finalize barrier has finished its work, whatever threads it still has. */
static bool is_single_threaded(const hy_pe_status_t *pe_status)
{
    return hy_pe_status_phase(pe_status) != HY_PHASE_RUNNING ||
           (!atomic_load_explicit(&pe_status->has_background, memory_order_acquire) &&
            program_has_one_thread());
}

/*
 * The waiting thread checks its own PE's idleness between its polls. A check made only when a
 * deadlock is suspected would miss a thread or a transfer that has just ended another PE's wait,
 * and has then finished.
 */
static void check_idleness(const hy_wait_record_t *record)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static uint64_t issued, idle_at; /* The latter is 0 if the latest check found work. */
    hy_pe_status_t *pe_status = hy_own_status();
    hy_traffic_t traffic = {.has_arrived = true};

    if (!hy_try_lock(record->call, &lock))
        return;
    if (!is_single_threaded(pe_status)) {
        idle_at = 0;
    } else if (!job.try_sample_traffic || job.try_sample_traffic(record->call, &traffic)) {
        if (traffic.has_arrived)
            hy_pe_status_mark_idle(pe_status, idle_at >= record->began && traffic.issued == issued);
        idle_at = traffic.has_arrived ? hy_nanoseconds() : 0;
        issued = traffic.issued;
    }
    hy_unlock(record->call, &lock);
}

/* A PE that leaves in good order has changed its phase, or has ended the job, before. */
static void check_for_dead_neighbour(const char *call)
{
    int pe;

    if (!job.has_lost_neighbour || !job.has_lost_neighbour(&pe))
        return;

    const hy_pe_status_t *pe_status = hy_status_table_find(hy_status_table(), pe);
    if (pe_status && hy_pe_status_phase(pe_status) == HY_PHASE_RUNNING)
        hy_fatal(
            call,
            "PE %d on %s has ended before shmem_finalize; look for its own message or exit status",
            pe, hy_host_name().text);
}

static void check_wait(const hy_wait_record_t *record, int awaited_pe)
{
    const hy_phase_t phase = hy_pe_status_phase(hy_own_status());

    check_for_dead_neighbour(record->call);
    check_idleness(record);
    if (phase == HY_PHASE_EXITING && record->wait_group.tag == job.world_tag)
        check_for_job_stall(record);
    if (!record->wait_group.is_intra_node || record->stamp - record->began < HY_STALL_NS)
        return;
    if (phase == HY_PHASE_RUNNING)
        check_for_exited_members(record);
    if (phase != HY_PHASE_EXITING && awaited_pe >= 0)
        check_for_mutual_wait(record, awaited_pe);
}

void hy_deadlock_start(const hy_deadlock_job_t *running)
{
    job = *running;
    count_dependency_threads();
    hy_wait_record_set_checker(check_wait);
}

void hy_deadlock_stop(void)
{
    hy_wait_record_set_checker(NULL);
}
