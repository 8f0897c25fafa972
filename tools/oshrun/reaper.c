#include "reaper.h"

#include "diag/status_table.h"
#include "folder.h"
#include "message.h"
#include "process.h"
#include "util/clock.h"
#include "util/system.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* The reaper has a name of its own, so that killing oshrun by name spares it. */
#define NAME "halyard-reaper"
#define MPS "nvidia-cuda-mps"

#define SCAN_INTERVAL_NS (10 * HY_MILLISECOND)
#define MPS_TIMEOUT_NS (3 * HY_SECOND)
#define TIMEOUT_NS (10 * HY_SECOND)

static pid_t reaper;

static bool has_variable(pid_t process, const char *variable)
{
    char path[32], *entry = NULL;
    size_t capacity = 0;
    bool has_it = false;

    snprintf(path, sizeof path, "/proc/%d/environ", process);

    FILE *environment = fopen(path, "re");
    while (environment && !has_it && getdelim(&entry, &capacity, '\0', environment) > 0)
        has_it = strcmp(entry, variable) == 0;
    free(entry);
    if (environment)
        (void)fclose(environment);
    return has_it;
}

/*
 * Returns how many processes it found. It spares the reaper of a nested job, which has that job to
 * clean up.
 */
static int kill_job_processes(const char *job_variable, bool spares_mps)
{
    DIR *processes = opendir("/proc");
    int found = 0;

    for (const struct dirent *entry; processes && (entry = readdir(processes));) {
        const pid_t process = (pid_t)strtol(entry->d_name, NULL, 10);

        if (process <= 0 || !has_variable(process, job_variable))
            continue;

        const hy_name_t name = hy_proc_read_line(process, "comm");
        if (strcmp(name.text, NAME) == 0)
            continue;
        found++;
        if (!spares_mps || strncmp(name.text, MPS, strlen(MPS)) != 0)
            (void)kill(process, SIGKILL); /* It may have just exited. */
    }
    if (processes)
        (void)closedir(processes);
    return found;
}

/* MPS has had SIGTERM, and is given time to release the GPU cleanly. */
static void clean_up(const char *job_variable)
{
    const uint64_t start = hy_nanoseconds();

    /* A process in the middle of an exec shows no variables, so two scans must find nothing. */
    for (int empty_scans = 0; empty_scans < 2 && hy_nanoseconds() - start < TIMEOUT_NS;
         hy_sleep(SCAN_INTERVAL_NS))
        empty_scans = kill_job_processes(job_variable, hy_nanoseconds() - start < MPS_TIMEOUT_NS)
                          ? 0
                          : empty_scans + 1;
    folder_remove();
}

static _Noreturn void run_reaper(int parent_pipe, const char *job_variable)
{
    char nothing;

    (void)prctl(PR_SET_NAME, NAME);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        (void)dup2(process_null(), fd);
    (void)!TEMP_FAILURE_RETRY(read(parent_pipe, &nothing, 1));
    clean_up(job_variable);
    _exit(EXIT_SUCCESS);
}

static void stop_reaper(void)
{
    if (kill(reaper, SIGKILL) == 0)
        (void)TEMP_FAILURE_RETRY(waitpid(reaper, NULL, 0));
}

/*
 * The reaper inherits oshrun's blocked signals, and leaves the process group, to which a SIGKILL
 * may be sent. It waits on a pipe that closes when oshrun dies.
 */
pid_t reaper_start(const char *folder)
{
    const char *action = "start a process";
    char *job_variable = formatted(HY_JOB_VARIABLE "=%s", folder);
    int parent_pipe[2];

    must(action, pipe2(parent_pipe, O_CLOEXEC));
    reaper = must(action, fork());
    if (reaper == 0) {
        (void)close(parent_pipe[1]);
        run_reaper(parent_pipe[0], job_variable);
    }
    must("register a clean-up", -abs(atexit(stop_reaper)));
    must(action, setpgid(reaper, reaper));
    must(action, close(parent_pipe[0]));
    must("set a variable", setenv(HY_JOB_VARIABLE, folder, 1));
    free(job_variable);
    return reaper;
}
