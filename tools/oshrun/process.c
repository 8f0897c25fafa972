#include "process.h"

#include "message.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* oshrun's own descriptors are 14 with PMIx 4, 3 more while a PE starts, and some to spare. */
enum { OWN_DESCRIPTORS = 24, DESCRIPTORS_PER_PE = 3 };

static const int termination_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

/* oshrun changes these for itself, and restores them in its children. */
static sigset_t inherited_mask;
static struct rlimit inherited_files;

static int null = -1;

void process_open_null(void)
{
    /* If oshrun was started with a standard descriptor closed, a pipe must not get its number. */
    do
        null = must("open /dev/null", open("/dev/null", O_RDWR));
    while (null <= STDERR_FILENO);
    must("open /dev/null", fcntl(null, F_SETFD, FD_CLOEXEC));
}

static bool is_ignored(int number)
{
    struct sigaction action;

    must("read a signal's action", sigaction(number, NULL, &action));
    return action.sa_handler == SIG_IGN;
}

static rlim_t count_inherited_descriptors(void)
{
    DIR *list = opendir("/proc/self/fd");
    rlim_t count = 0;

    if (!list)
        return STDERR_FILENO + 1;
    for (const struct dirent *entry; (entry = readdir(list));)
        count += entry->d_name[0] != '.' && strtol(entry->d_name, NULL, 10) != dirfd(list);
    must("close a descriptor", closedir(list));
    return count;
}

/* PMIx would hang or crash if it ran out of descriptors. */
static void raise_descriptor_limit(int npes)
{
    const rlim_t needed =
        count_inherited_descriptors() + OWN_DESCRIPTORS + (rlim_t)npes * DESCRIPTORS_PER_PE;

    must("read the limit on open files", getrlimit(RLIMIT_NOFILE, &inherited_files));

    /* If this is refused, a small job still runs. */
    const struct rlimit most = {inherited_files.rlim_max, inherited_files.rlim_max};
    const rlim_t limit =
        setrlimit(RLIMIT_NOFILE, &most) == 0 ? most.rlim_cur : inherited_files.rlim_cur;
    if (limit < needed)
        die(EXIT_FAILURE,
            "-n %d needs %ju descriptors, but the limit on open files is %ju; raise it (ulimit "
            "-n), "
            "or start fewer PEs",
            npes, (uintmax_t)needed, (uintmax_t)limit);
}

bool process_has_termination_signal(void)
{
    sigset_t pending;

    must("look for signals", sigpending(&pending));
    for (size_t i = 0; i < HY_COUNT(termination_signals); i++)
        if (sigismember(&pending, termination_signals[i]))
            return true;
    return false;
}

/* Waits for `child`, passes the `signals` on to it, and exits as it does. */
static _Noreturn void relay_to(pid_t child, const sigset_t *signals)
{
    int wait_status;

    while (must("wait for the job", waitpid(child, &wait_status, WNOHANG)) == 0) {
        siginfo_t received;
        const int number =
            must("wait for a signal", TEMP_FAILURE_RETRY(sigwaitinfo(signals, &received)));

        /* The terminal sends its signals to the child too. */
        if (number != SIGCHLD && received.si_code != SI_KERNEL)
            must("pass a signal on", kill(child, number));
    }
    _exit(WIFEXITED(wait_status) ? WEXITSTATUS(wait_status)
                                 : STATUS_SIGNALLED + WTERMSIG(wait_status));
}

/*
 * A shell may start children and then exec oshrun, as it does for `> >(gzip >log.gz)`. Neither they
 * nor their orphans belong to the job, so the job is then run by a new process, which has none.
 */
static void leave_inherited_children(const sigset_t *signals)
{
    const pid_t parent = getpid();
    siginfo_t unused;

    if (waitid(P_ALL, 0, &unused, WEXITED | WNOHANG | WNOWAIT) != 0)
        return;

    const pid_t child = must("start a process", fork());
    if (child > 0)
        relay_to(child, signals);
    must("start a process", prctl(PR_SET_PDEATHSIG, SIGKILL));
    if (getppid() != parent)
        _exit(EXIT_FAILURE);
}

int process_prepare(int npes)
{
    sigset_t set, blocked;

    raise_descriptor_limit(npes);

    /* Ignoring SIGCHLD would lose the exit statuses; other signals stay as nohup left them. */
    must("restore SIGCHLD", signal(SIGCHLD, SIG_DFL) == SIG_ERR ? -1 : 0);
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    sigaddset(&set, SIGUSR1);
    for (size_t i = 0; i < HY_COUNT(termination_signals); i++)
        if (!is_ignored(termination_signals[i]))
            sigaddset(&set, termination_signals[i]);
    blocked = set;
    sigaddset(&blocked, SIGPIPE);
    sigaddset(&blocked, SIGXFSZ);
    must("block signals", sigprocmask(SIG_BLOCK, &blocked, &inherited_mask));
    leave_inherited_children(&set);
    must("adopt orphans", prctl(PR_SET_CHILD_SUBREAPER, 1));
    return must("open a signal descriptor", signalfd(-1, &set, SFD_CLOEXEC));
}

int process_null(void)
{
    return null;
}

/* Returns only if it fails. */
static void exec_child(const process_t *process, pid_t parent)
{
    if (prctl(PR_SET_PDEATHSIG, process->death_signal) != 0 || getppid() != parent)
        return;
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (dup2(process->standard[fd], fd) < 0)
            return;
    if ((!process->prepare || process->prepare(process->prepare_argument) == 0) &&
        setrlimit(RLIMIT_NOFILE, &inherited_files) == 0 &&
        sigprocmask(SIG_SETMASK, &inherited_mask, NULL) == 0)
        execve(process->path, process->arguments, process->environment);
}

pid_t process_start(const process_t *process)
{
    const char *action = "start a process";
    const pid_t parent = getpid();
    int failure[2], error = 0;

    must(action, pipe2(failure, O_CLOEXEC));

    const pid_t child = must(action, fork());
    if (child == 0) {
        exec_child(process, parent);
        error = errno;
        _exit(write(failure[1], &error, sizeof error) < 0 ? EXIT_FAILURE : STATUS_CANNOT_RUN);
    }
    must(action, close(failure[1]));

    const bool failed =
        must(action, TEMP_FAILURE_RETRY(read(failure[0], &error, sizeof error))) > 0;
    must(action, close(failure[0]));
    if (!failed)
        return child;
    must(action, TEMP_FAILURE_RETRY(waitpid(child, NULL, 0)));
    errno = error;
    return -1;
}

static bool kill_and_reap(pid_t child)
{
    return kill(child, SIGKILL) == 0 && TEMP_FAILURE_RETRY(waitpid(child, NULL, 0)) == child;
}

static bool reap_unless_running(pid_t child)
{
    return waitpid(child, NULL, WNOHANG) == 0;
}

/* Returns for how many children `visit` was true. */
static int visit_children(bool (*visit)(pid_t), pid_t spared, pid_t also_spared)
{
    FILE *list = fopen("/proc/thread-self/children", "re");
    char *word = NULL;
    size_t capacity = 0;
    int count = 0;

    while (list && getdelim(&word, &capacity, ' ', list) > 0) {
        const pid_t child = (pid_t)strtol(word, NULL, 10);

        if (child > 0 && child != spared && child != also_spared)
            count += visit(child);
    }
    free(word);
    if (list)
        (void)fclose(list);
    return count;
}

/* oshrun adopts the children of each process that it kills, so it repeats until none is left. */
void process_kill_orphans(pid_t spared, pid_t also_spared)
{
    while (visit_children(kill_and_reap, spared, also_spared) > 0)
        continue;
}

bool process_has_orphans(pid_t spared, pid_t also_spared)
{
    return visit_children(reap_unless_running, spared, also_spared) > 0;
}
