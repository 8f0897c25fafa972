#include "keeper.h"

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

/* Another name than oshrun's, so that killing that by name spares it. */
#define NAME "halyard-keeper"
#define MPS "nvidia-cuda-mps"

#define NAP_NS (10 * HY_MILLISECOND)
#define MPS_PATIENCE_NS (3 * HY_SECOND)
#define PATIENCE_NS (10 * HY_SECOND)

static pid_t keeper;

static bool has_variable(pid_t process, const char *variable)
{
    char path[32], *entry = NULL;
    size_t room = 0;
    bool has_it = false;

    snprintf(path, sizeof path, "/proc/%d/environ", process);

    FILE *environment = fopen(path, "re");
    while (environment && !has_it && getdelim(&entry, &room, '\0', environment) > 0)
        has_it = strcmp(entry, variable) == 0;
    free(entry);
    if (environment)
        (void)fclose(environment);
    return has_it;
}

/* Returns how many it found. An inner job's keeper has that to clean up. */
static int kill_marked(const char *mark, bool spares_mps)
{
    DIR *processes = opendir("/proc");
    int found = 0;

    for (const struct dirent *entry; processes && (entry = readdir(processes));) {
        const pid_t process = (pid_t)strtol(entry->d_name, NULL, 10);

        if (process <= 0 || !has_variable(process, mark))
            continue;

        const hy_name_t name = hy_process_fact(process, "comm");
        if (strcmp(name.text, NAME) == 0)
            continue;
        found++;
        if (!spares_mps || strncmp(name.text, MPS, strlen(MPS)) != 0)
            (void)kill(process, SIGKILL); /* If it has just exited, so much the better. */
    }
    if (processes)
        (void)closedir(processes);
    return found;
}

/* MPS has had SIGTERM, and is given time to let go of the GPU in good order. */
static void clean_up(const char *mark)
{
    const uint64_t start = hy_nanoseconds();

    /* One that is just starting a program shows no variables, so none must be found twice. */
    for (int empty_looks = 0; empty_looks < 2 && hy_nanoseconds() - start < PATIENCE_NS;
         hy_sleep(NAP_NS))
        empty_looks =
            kill_marked(mark, hy_nanoseconds() - start < MPS_PATIENCE_NS) ? 0 : empty_looks + 1;
    folder_remove();
}

static _Noreturn void keep(int lifeline, const char *mark)
{
    char nothing;

    (void)prctl(PR_SET_NAME, NAME);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        (void)dup2(process_null(), fd);
    (void)!TEMP_FAILURE_RETRY(read(lifeline, &nothing, 1));
    clean_up(mark);
    _exit(EXIT_SUCCESS);
}

static void dismiss(void)
{
    if (kill(keeper, SIGKILL) == 0)
        (void)TEMP_FAILURE_RETRY(waitpid(keeper, NULL, 0));
}

/* It inherits oshrun's blocked signals, and leaves the group that a SIGKILL may be sent to. */
pid_t keeper_start(const char *folder)
{
    const char *action = "start a process";
    char *mark = formatted(HY_JOB_VARIABLE "=%s", folder);
    int lifeline[2];

    must(action, pipe2(lifeline, O_CLOEXEC));
    keeper = must(action, fork());
    if (keeper == 0) {
        (void)close(lifeline[1]);
        keep(lifeline[0], mark);
    }
    must("register a clean-up", -abs(atexit(dismiss)));
    must(action, setpgid(keeper, keeper));
    must(action, close(lifeline[0]));
    must("set a variable", setenv(HY_JOB_VARIABLE, folder, 1));
    free(mark);
    return keeper;
}
