#include "job.h"

#include "binding.h"
#include "diag/abort_word.h"
#include "diag/report.h"
#include "global_exit.h"
#include "message.h"
#include "output.h"
#include "process.h"
#include "server.h"
#include "util/clock.h"
#include "util/system.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* Once a job is ending, PEs get a moment to leave by themselves, then SIGTERM, then SIGKILL. */
enum { TERMINATE_AFTER_MS = 100, KILL_AFTER_MS = 800, TICK_MS = 10 };

/* PE 0's unfinished line is taken for a prompt when everything has been quiet for this long. */
enum { PROMPT_AFTER_MS = 100 };

/*
 * oshrun must poll the abort word: if the PEs have wrappers that outlive them, no event wakes it
 * for a shmem_global_exit.
 */
enum { LONGEST_SLEEP_MS = 500 };

/* After that call, a child of a PE, such as a compressor, gets this long to process its input. */
enum { ORPHANS_TIMEOUT_MS = 1000 };

enum { SIGNALS_INDEX, SERVER_INDEX, FIRST_CHANNEL_INDEX, CHANNELS_PER_PE = 2 };

static const job_t *job;
static int npes, nrunning;
static pid_t *processes; /* 0 for a PE that has gone. */
static channel_t *channels;
static struct pollfd *poll_fds;

static int exit_status;
static int never_joined = -1; /* A PE that exited with 0 and never connected. */
static long ending_since;     /* In milliseconds; 0 while the job runs. */
static long started_at;
static bool terminated, was_signalled;
static bool is_exiting; /* A PE has called shmem_global_exit. */

static long now_ms(void)
{
    return (long)(hy_nanoseconds() / HY_MILLISECOND);
}

static channel_t *channels_of(int pe)
{
    return &channels[(size_t)pe * CHANNELS_PER_PE];
}

static int bind_pe(int pe)
{
    return binding_apply(job->topology, pe);
}

static void start_pe(int pe)
{
    const int tag = job->options->tags_output ? pe : CHANNEL_NO_TAG;
    const process_t process = {.path = job->path,
                               .arguments = job->options->command,
                               .environment = server_register_pe(pe),
                               .standard = {pe == 0 ? STDIN_FILENO : process_null(),
                                            channel_open(&channels_of(pe)[0], STDOUT_FILENO, tag),
                                            channel_open(&channels_of(pe)[1], STDERR_FILENO, tag)},
                               .death_signal = SIGKILL,
                               .prepare = bind_pe,
                               .prepare_argument = pe};

    processes[pe] = process_start(&process);
    if (processes[pe] < 0)
        die(STATUS_CANNOT_RUN,
            "cannot start %s: %s; check that it was built for this machine, or has a good #! line",
            job->path, strerror(errno));
    nrunning++;
    atomic_compare_exchange_strong_explicit(&job->status_table->pes[pe].pid, &(int){0},
                                            processes[pe], memory_order_relaxed,
                                            memory_order_relaxed);
    server_free_environment(process.environment);
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        must("close a descriptor", close(process.standard[fd]));
}

/* The first failure sets the status. */
static void fail(int status)
{
    if (exit_status == 0 && !ending_since)
        exit_status = status;
}

static void end_job(int status)
{
    fail(status);
    if (!ending_since)
        ending_since = now_ms();
}

/* Sets the abort word. PEs that wait in the library then flush, stop their kernels and exit. */
static void abort_job(int status)
{
    end_job(status);
    hy_abort_word_advance(job->status_table, HY_JOB_ENDS | (uint32_t)status);
}

static void detect_global_exit(void)
{
    const uint32_t word = hy_abort_word(job->status_table);

    if (is_exiting || !(word & HY_JOB_EXITS))
        return;
    is_exiting = true;
    fail((int)(word & HY_EXIT_CODE_MASK));
}

static void check_global_exit(void)
{
    detect_global_exit();
    if (!is_exiting || ending_since)
        return;

    const uint32_t word = hy_abort_word(job->status_table);
    if (word & HY_JOB_ENDS)
        end_job((int)(word & HY_EXIT_CODE_MASK));
    else if (!global_exit_is_under_way(job->status_table, exit_status))
        end_job(global_exit_check_flushes(job->status_table, exit_status) ? EXIT_SUCCESS
                                                                          : EXIT_FAILURE);
}

static void check_server(void)
{
    int status;

    if (server_abort_requested(&status))
        end_job(status);
    if (!ending_since && !is_exiting && never_joined >= 0 && server_has_had_clients()) {
        output_start_line();
        print_message(
            "PE %d exited without calling shmem_init, but other PEs did; call it on all of them",
            never_joined);
        abort_job(EXIT_FAILURE);
    }
}

static const char *advice_on(int signal_number)
{
    if (signal_number == SIGKILL)
        return "; if nobody sent that, the machine may have run out of memory";
    return signal_number == SIGSEGV || signal_number == SIGBUS
               ? "; look for the cause with a debugger, or with " HY_OSHRUN " --check"
               : "";
}

/* Returns the status that a shell would give. */
static int report_signal(int pe, int number)
{
    output_start_line();
    print_message("PE %d was killed by signal %d (%s) on %s%s", pe, number, strsignal(number),
                  hy_host_name().text, advice_on(number));
    return STATUS_SIGNALLED + number;
}

/* An exit handler may fail, or a PE die before it has flushed. The others may still finish. */
static void handle_exit_after_global_exit(int pe, int wait_status)
{
    const hy_exit_step_t step = hy_pe_status_exit_step(&job->status_table->pes[pe]);

    if (WIFSIGNALED(wait_status) && step != HY_EXIT_FLUSHED)
        fail(report_signal(pe, WTERMSIG(wait_status)));
    else if (WIFEXITED(wait_status) && step == HY_EXIT_IN_HANDLERS)
        fail(WEXITSTATUS(wait_status));
}

/* A PE that is outside init ... finalize, or in another group's job, is not asked to flush. */
static void warn_if_unflushed(int pe, int wait_status)
{
    static bool has_warned;
    const hy_pe_status_t *pe_status = &job->status_table->pes[pe];
    const bool is_unflushed = is_exiting ? hy_pe_status_exit_step(pe_status) == HY_EXIT_NOT_FLUSHED
                                         : hy_pe_status_phase(pe_status) == HY_PHASE_OTHER_TABLE &&
                                               server_client_state(pe) != CLIENT_ABORTED;

    if (has_warned || exit_status != 0 || !WIFSIGNALED(wait_status) || !is_unflushed)
        return;
    has_warned = true;
    output_start_line();
    print_message(
        "PE %d was not in the job that called shmem_global_exit, and was ended without a flush; "
        "make that call only while all PEs are in one job",
        pe);
}

static void handle_exit(int pe, int wait_status)
{
    const client_state_t state =
        hy_pe_status_phase(&job->status_table->pes[pe]) == HY_PHASE_FINALIZED
            ? CLIENT_FINALIZED
            : server_client_state(pe);
    const uint32_t word = hy_abort_word(job->status_table);

    if ((word & HY_JOB_ENDS) && WIFEXITED(wait_status)) {
        /* The PE has printed the cause, but could not reach the server. */
        end_job((int)(word & HY_EXIT_CODE_MASK));
    } else if (wait_status == 0 && state != CLIENT_CONNECTED) {
        never_joined = state == CLIENT_ABSENT ? pe : never_joined;
    } else if (WIFEXITED(wait_status) && state == CLIENT_FINALIZED) {
        fail(WEXITSTATUS(wait_status)); /* Nobody waits for it, so the others may finish. */
    } else if (WIFSIGNALED(wait_status)) {
        abort_job(report_signal(pe, WTERMSIG(wait_status)));
    } else {
        output_start_line();
        print_message("PE %d exited with status %d%s on %s", pe, WEXITSTATUS(wait_status),
                      state == CLIENT_CONNECTED ? " before shmem_finalize" : "",
                      hy_host_name().text);
        abort_job(wait_status == 0 ? EXIT_FAILURE : WEXITSTATUS(wait_status));
    }
}

static void collect_exits(void)
{
    for (int pe = 0; pe < npes; pe++) {
        int wait_status;

        if (!processes[pe] ||
            must("wait for a PE", waitpid(processes[pe], &wait_status, WNOHANG)) == 0)
            continue;
        processes[pe] = 0;
        nrunning--;
        channel_drain(&channels_of(pe)[0]);
        channel_drain(&channels_of(pe)[1]);
        detect_global_exit();
        check_server();
        if (ending_since)
            warn_if_unflushed(pe, wait_status);
        else if (is_exiting)
            handle_exit_after_global_exit(pe, wait_status);
        else
            handle_exit(pe, wait_status);
        hy_pe_status_set_phase(&job->status_table->pes[pe], HY_PHASE_GONE);
    }
}

static void signal_pes(int number)
{
    for (int pe = 0; pe < npes; pe++)
        /* A PE that ended the job itself may still be in its exit handlers. */
        if (processes[pe] && (number == SIGKILL || server_client_state(pe) != CLIENT_ABORTED))
            (void)kill(processes[pe], number); /* It may have just exited. */
}

static void report(const char *occasion)
{
    output_start_line();
    print_message("%s after %.1f s; the PEs are here:", occasion,
                  (double)(now_ms() - started_at) / 1000);
    hy_report(job->status_table);
}

/* Returns the milliseconds until the job's timeout. */
static long time_left(void)
{
    const long limit = (long)job->options->timeout * 1000;

    return limit > 0 ? started_at + limit - now_ms() : LONG_MAX;
}

static void check_timeout(void)
{
    if (ending_since || time_left() > 0)
        return;
    report("the job's time is over");
    abort_job(HY_EXIT_CODE_TIMED_OUT);
}

/* A stalled reader of oshrun's output must not keep the job from ending. */
static bool must_stop_waiting(void)
{
    return was_signalled || process_has_termination_signal() || time_left() <= 0;
}

static void handle_signal(void)
{
    struct signalfd_siginfo received;

    must("read a signal", read(job->signals, &received, sizeof received));
    if (received.ssi_signo == SIGCHLD) {
        collect_exits();
        return;
    }
    if (received.ssi_signo == SIGUSR1) {
        if (!ending_since)
            report("SIGUSR1 asks for a report");
        return;
    }
    was_signalled = true;
    end_job(STATUS_SIGNALLED + (int)received.ssi_signo);
    /* The terminal sends its signals to the PEs too. */
    if (received.ssi_code != SI_KERNEL)
        signal_pes((int)received.ssi_signo);
}

static void escalate(void)
{
    const long waited = now_ms() - ending_since;

    if (waited >= KILL_AFTER_MS) {
        signal_pes(SIGKILL);
    } else if (waited >= TERMINATE_AFTER_MS && !terminated) {
        signal_pes(SIGTERM);
        terminated = true;
    }
}

/* Unfinished lines are only worth showing early to a person, or where no other PE can cut them. */
static bool may_be_prompt(const channel_t *channel)
{
    return channel->length > 0 && (npes == 1 || isatty(channel->target));
}

static void poll_once(void)
{
    const int nchannels = npes * CHANNELS_PER_PE;
    const bool prompting = may_be_prompt(&channels[0]) || may_be_prompt(&channels[1]);
    const int quiet_for = prompting ? PROMPT_AFTER_MS : LONGEST_SLEEP_MS;
    const long left = time_left();
    const int timeout_ms = ending_since || is_exiting ? TICK_MS
                           : left < 0                 ? 0
                           : left < quiet_for         ? (int)left
                                                      : quiet_for;

    for (int i = 0; i < nchannels; i++)
        poll_fds[FIRST_CHANNEL_INDEX + i] = (struct pollfd){channels[i].fd, POLLIN, 0};

    const int ready = must(
        "wait for the PEs",
        TEMP_FAILURE_RETRY(poll(poll_fds, (nfds_t)nchannels + FIRST_CHANNEL_INDEX, timeout_ms)));
    for (int i = 0; i < nchannels; i++)
        if (poll_fds[FIRST_CHANNEL_INDEX + i].revents)
            channel_poll(&channels[i]);
    for (int i = 0; i < CHANNELS_PER_PE && ready == 0; i++)
        if (may_be_prompt(&channels[i]))
            channel_flush(&channels[i]);
    if (poll_fds[SERVER_INDEX].revents)
        server_clear_events();
    if (poll_fds[SIGNALS_INDEX].revents)
        handle_signal();
    check_global_exit();
    check_server();
    check_timeout();
    if (output_is_broken())
        end_job(STATUS_SIGNALLED + SIGPIPE);
    if (ending_since)
        escalate();
}

/* This exit handler runs before MPS is stopped, even when oshrun itself fails. */
static void kill_leftovers(void)
{
    if (nrunning > 0 || ending_since)
        process_kill_orphans(job->mps_daemon, job->reaper);
}

static void await_orphans(void)
{
    const long end = now_ms() + ORPHANS_TIMEOUT_MS;

    while (now_ms() < end && !must_stop_waiting() &&
           process_has_orphans(job->mps_daemon, job->reaper)) {
        for (int i = 0; i < npes * CHANNELS_PER_PE; i++)
            channel_poll(&channels[i]);
        hy_sleep(TICK_MS * HY_MILLISECOND);
    }
    for (int i = 0; i < npes * CHANNELS_PER_PE; i++)
        channel_drain(&channels[i]);
}

int job_run(const job_t *description)
{
    job = description;
    npes = job->options->npes;
    processes = must_have("allocate memory", calloc((size_t)npes, sizeof *processes));
    channels =
        must_have("allocate memory", calloc((size_t)npes * CHANNELS_PER_PE, sizeof *channels));
    poll_fds =
        must_have("allocate memory",
                  calloc((size_t)npes * CHANNELS_PER_PE + FIRST_CHANNEL_INDEX, sizeof *poll_fds));
    poll_fds[SIGNALS_INDEX] = (struct pollfd){job->signals, POLLIN, 0};
    poll_fds[SERVER_INDEX] = (struct pollfd){job->server_events, POLLIN, 0};
    must("register a clean-up", -abs(atexit(kill_leftovers)));
    output_start(must_stop_waiting);
    started_at = now_ms();

    for (int pe = 0; pe < npes; pe++)
        start_pe(pe);
    while (nrunning > 0)
        poll_once();
    if (is_exiting)
        await_orphans();
    for (int i = 0; i < npes * CHANNELS_PER_PE; i++)
        channel_flush(&channels[i]);
    if (!ending_since)
        server_stop();
    return exit_status;
}
