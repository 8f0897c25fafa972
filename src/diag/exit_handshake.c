#include "diag/exit_handshake.h"

#include "diag/status.h"
#include "diag/terminate.h"
#include "util/clock.h"
#include "util/error.h"
#include "util/flush.h"
#include "util/system.h"
#include "util/thread.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CALL "shmem_global_exit"

/*
 * Often all PEs call shmem_global_exit, or one prints a last line first. A PE therefore gets this
 * long to make the call itself before it becomes a follower.
 */
#define GRACE_NS (250 * HY_MILLISECOND)

/*
 * Exit handlers may take any time while they keep writing. Handlers that write nothing for this
 * long may be waiting for PEs that have exited, and are cut short.
 */
enum { SILENT_SECONDS = 60, SILENT_SECONDS_AFTER_FAILURE = 5 };

#define SHORTEST_SLEEP_NS HY_MILLISECOND
#define LONGEST_SLEEP_NS (20 * HY_MILLISECOND)
enum { SLEEP_DIVISOR = 10 };

typedef enum { ROLE_NONE, ROLE_CALLER, ROLE_FOLLOWER } role_t;

static _Atomic role_t role;
static _Atomic pid_t caller; /* A forked child inherits the role, but is no PE. */
static _Atomic uint64_t began_at;
static atomic_int flushed_hosts;

/* The one thread that has taken the role, and whether it is among the program's exit handlers. */
static _Thread_local bool has_role, is_in_handlers;

static atomic_bool uses_own_table, is_watching;
static pthread_t watcher;

static role_t current_role(void)
{
    return atomic_load_explicit(&role, memory_order_acquire);
}

bool hy_global_exit_was_called(void)
{
    return current_role() == ROLE_CALLER;
}

bool hy_global_exit_is_following(void)
{
    return current_role() == ROLE_FOLLOWER;
}

void hy_global_exit_count_flushed_host(void)
{
    atomic_fetch_add_explicit(&flushed_hosts, 1, memory_order_relaxed);
}

/* The time counts from this PE's first call of this function. */
static uint64_t time_since_exit_began(void)
{
    atomic_compare_exchange_strong_explicit(&began_at, &(uint64_t){0}, hy_nanoseconds(),
                                            memory_order_relaxed, memory_order_relaxed);

    const uint64_t beginning = atomic_load_explicit(&began_at, memory_order_relaxed);
    return hy_nanoseconds() - beginning;
}

static bool is_in_grace(void)
{
    return time_since_exit_began() < GRACE_NS && current_role() == ROLE_NONE;
}

static bool take_role(role_t wanted)
{
    has_role = atomic_compare_exchange_strong_explicit(&role, &(role_t){ROLE_NONE}, wanted,
                                                       memory_order_acq_rel, memory_order_acquire);
    return has_role;
}

static void back_off(void)
{
    hy_backoff_sleep(hy_max(time_since_exit_began(), SLEEP_DIVISOR * SHORTEST_SLEEP_NS),
                     SLEEP_DIVISOR, LONGEST_SLEEP_NS);
}

static bool oshrun_tracks_exit(void)
{
    return hy_status_has_launchers_table() &&
           !atomic_load_explicit(&uses_own_table, memory_order_relaxed);
}

static void set_step(hy_exit_step_t step)
{
    atomic_store_explicit(&hy_own_status()->exit_step, step, memory_order_release);
}

/* Returns whether all PEs of the host have finished. It ends the job if one is overdue. */
static bool check_host(void)
{
    hy_status_table_t *status_table = hy_status_table();
    const uint32_t word = hy_abort_word(status_table);
    const int status = (int)(word & HY_EXIT_CODE_MASK);
    const hy_pe_status_t *late = NULL;

    if (!(word & HY_JOB_EXITS))
        return false;
    if (atomic_load_explicit(&status_table->is_timed_out, memory_order_relaxed))
        hy_terminate_job(HY_EXIT_CODE_TIMED_OUT);
    for (int rank = hy_status_table_count(status_table); rank-- > 0;) {
        if (hy_pe_status_exit_step(&status_table->pes[rank]) == HY_EXIT_IN_HANDLERS)
            return false;
        if (hy_pe_status_owes_flush(&status_table->pes[rank]))
            late = &status_table->pes[rank];
    }
    if (late && time_since_exit_began() > hy_flush_timeout(status) &&
        hy_abort_word_change(status_table, word, HY_JOB_CLAIMED)) {
        hy_warn(CALL, HY_NOT_FLUSHED, hy_pe_status_pe(late), hy_host_name().text,
                (int)(hy_flush_timeout(status) / HY_SECOND));
        hy_terminate_job(status == 0 ? EXIT_FAILURE : status);
    }
    return !late;
}

/* Most launchers kill all PEs once one exits, so none does before all have finished. */
static int await_other_pes(void)
{
    hy_status_table_t *status_table = hy_status_table();
    uint32_t word;

    while (!((word = hy_abort_word(status_table)) & HY_JOB_ENDS)) {
        bool have_finished = check_host();

        if (hy_terminate_hooks.have_all_hosts_flushed)
            have_finished = hy_terminate_hooks.have_all_hosts_flushed(
                have_finished, atomic_load_explicit(&flushed_hosts, memory_order_relaxed));
        if (have_finished)
            hy_abort_word_advance(status_table, HY_JOB_ENDS | (word & HY_EXIT_CODE_MASK));
        else
            back_off();
    }
    hy_terminate_notify((int)(word & HY_EXIT_CODE_MASK), true);
    return (int)(word & HY_EXIT_CODE_MASK);
}

static void stop_work_and_notify_hosts(int status)
{
    hy_flush_streams();
    if (hy_terminate_hooks.stop_kernels)
        hy_terminate_hooks.stop_kernels();
    if (hy_terminate_hooks.notify_other_hosts)
        hy_terminate_hooks.notify_other_hosts(HY_JOB_EXITS |
                                              ((uint32_t)status & HY_EXIT_CODE_MASK));
}

/*
 * Another thread has taken the role, and will end the process. Its flush may block, and on a host
 * with one PE only this thread can notice that.
 */
static _Noreturn void wait_for_thread_with_role(void)
{
    for (;; back_off())
        if (hy_global_exit_is_following() && !oshrun_tracks_exit())
            (void)check_host();
}

/* glibc lets an exit handler call exit, which goes on with the next handler. */
static _Noreturn void skip_rest_of_handler(int status)
{
    static bool has_warned;

    if (!has_warned)
        hy_warn(CALL,
                "an exit handler waits in the library, but the job has ended; the rest of that "
                "handler is skipped, so save its results before such a call");
    has_warned = true;
    exit(status);
}

/* Makes this PE a follower, which flushes and exits. It returns only if the PE is a caller. */
static void follow_now(int status)
{
    if (take_role(ROLE_FOLLOWER)) {
        hy_terminate_skip_flush();
        stop_work_and_notify_hosts(status);
        hy_flush_and_lock_streams();
        set_step(HY_EXIT_FLUSHED);
        _exit(oshrun_tracks_exit() ? status : await_other_pes());
    }
    /* A caller's other threads go on, since its handlers may need them. */
    if (hy_global_exit_is_following())
        wait_for_thread_with_role();
}

void hy_global_exit_follow(int status)
{
    if (is_in_handlers)
        skip_rest_of_handler(status);
    /* The wait may be about to end, and the program to make the call itself. */
    if (!has_role && !is_in_grace())
        follow_now(status);
}

bool hy_exit_is_in_handlers(void)
{
    return is_in_handlers;
}

void hy_exit_as_caller(int status)
{
    hy_status_table_t *status_table = hy_status_table();

    if (is_in_handlers)
        exit(status);
    if (!take_role(ROLE_CALLER))
        wait_for_thread_with_role();
    atomic_store_explicit(&caller, getpid(), memory_order_relaxed);
    set_step(HY_EXIT_IN_HANDLERS);
    hy_abort_word_advance(status_table, HY_JOB_EXITS | ((uint32_t)status & HY_EXIT_CODE_MASK));
    /* The progress thread would mistake the other PEs' exits for a failure of the network. */
    if (hy_terminate_hooks.stop_progress_thread)
        hy_terminate_hooks.stop_progress_thread();
    stop_work_and_notify_hosts(status);
    is_in_handlers = true;
    exit(status);
}

void hy_exit_as_follower(int status)
{
    follow_now(status);
    wait_for_thread_with_role();
}

void hy_global_exit_at_exit(void)
{
    const uint32_t word = hy_abort_word(hy_status_table());

    if (!hy_global_exit_was_called()) {
        if ((word & HY_JOB_EXITS) || hy_global_exit_is_following())
            follow_now((int)(word & HY_EXIT_CODE_MASK));
        return;
    }
    if (atomic_load_explicit(&caller, memory_order_relaxed) != getpid())
        return;
    if (!has_role)
        wait_for_thread_with_role();
    is_in_handlers = false;
    if (oshrun_tracks_exit())
        return;
    hy_flush_streams();
    set_step(HY_EXIT_FLUSHED);
    (void)await_other_pes();
}

static bool program_handles_sigterm(void)
{
    struct sigaction action;

    return sigaction(SIGTERM, NULL, &action) == 0 && action.sa_handler != SIG_DFL &&
           action.sa_handler != SIG_IGN;
}

/* Returns the bytes that this process has written so far, or 0 if that is unknown. */
static unsigned long long bytes_written(void)
{
    FILE *file = fopen("/proc/self/io", "re");
    unsigned long long bytes = 0;
    char line[64];

    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, "wchar:", strlen("wchar:")) == 0)
            bytes = strtoull(line + strlen("wchar:"), NULL, 10);
    if (file)
        (void)fclose(file);
    return bytes;
}

/* Ends the job if the exit handlers hang, as one that calls MPI_Finalize would. */
static void watch_handlers(int status)
{
    const int limit = status == 0 ? SILENT_SECONDS : SILENT_SECONDS_AFTER_FAILURE;
    unsigned long long before = bytes_written();

    for (int silent = 0; silent < limit;) {
        hy_sleep(HY_SECOND);
        if (hy_pe_status_exit_step(hy_own_status()) != HY_EXIT_IN_HANDLERS)
            return;

        const unsigned long long now = bytes_written();
        silent = now == before ? silent + 1 : 0;
        before = now;
    }
    hy_warn(CALL,
            "the exit handlers have written nothing for %d s, and are cut short; do not let them "
            "wait for other processes, as MPI_Finalize does",
            limit);
    hy_terminate_job(status == 0 ? EXIT_FAILURE : status);
}

/*
 * If the program has a handler for SIGTERM, the watcher flushes but does not exit, so that the
 * handler still runs when oshrun sends that signal next.
 */
static void handle_abort_word(uint32_t word)
{
    if ((word & HY_JOB_ENDS) && current_role() == ROLE_NONE)
        hy_flush_streams();
    if (!(word & HY_JOB_EXITS))
        return;
    while (is_in_grace())
        back_off();
    if (current_role() == ROLE_NONE && oshrun_tracks_exit() && program_handles_sigterm()) {
        hy_flush_streams();
        atomic_compare_exchange_strong_explicit(
            &hy_own_status()->exit_step, &(hy_exit_step_t){HY_EXIT_NOT_FLUSHED}, HY_EXIT_FLUSHED,
            memory_order_release, memory_order_relaxed);
    } else {
        follow_now((int)(word & HY_EXIT_CODE_MASK));
        watch_handlers((int)(word & HY_EXIT_CODE_MASK));
    }
}

/* The watcher is a thread because stdio is not safe in a signal handler. */
static void *run_watcher(void *unused)
{
    while (atomic_load_explicit(&is_watching, memory_order_acquire)) {
        handle_abort_word(hy_abort_word(hy_status_table()));
        hy_check_system(CALL, "wait for the job's end",
                        TEMP_FAILURE_RETRY(sem_wait(&hy_own_status()->abort_word_changed)));
    }
    return unused;
}

void hy_global_exit_enable(const char *call, bool has_other_pes, bool has_own_table)
{
    atomic_store_explicit(&uses_own_table, has_own_table, memory_order_relaxed);
    if (!has_other_pes)
        return;
    hy_check_system(call, "make a semaphore", sem_init(&hy_own_status()->abort_word_changed, 1, 0));
    atomic_store_explicit(&is_watching, true, memory_order_release);
    watcher = hy_thread_start(call, run_watcher, NULL);
}

void hy_global_exit_disable(const char *call)
{
    if (atomic_exchange_explicit(&is_watching, false, memory_order_acq_rel)) {
        hy_check_system(call, "stop a thread", sem_post(&hy_own_status()->abort_word_changed));
        hy_thread_join(call, watcher);
    }
    atomic_store_explicit(&uses_own_table, false, memory_order_relaxed);
}
