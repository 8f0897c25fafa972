#include "mps.h"

#include "message.h"
#include "process.h"
#include "program.h"
#include "util/gpus.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CONTROL "nvidia-cuda-mps-control"
#define VISIBLE "CUDA_VISIBLE_DEVICES"

enum { POLL_INTERVAL_US = 1000, MOST_POLLS = 10000 };

static char *control;
static pid_t daemon_id;

/* Ctrl-C must reach the PEs first, and the daemon only through our orderly stop. */
static int leave_process_group(int unused)
{
    (void)unused;
    return setpgid(0, 0);
}

static pid_t start_control(char *flag, int input)
{
    return process_start(&(process_t){.path = control,
                                      .arguments = (char *[]){CONTROL, flag, NULL},
                                      .environment = environ,
                                      .standard = {input, process_null(), process_null()},
                                      .death_signal = SIGTERM,
                                      .prepare = leave_process_group});
}

/* Returns whether it exited by itself with status 0. A straggler is killed with its group. */
static bool await(pid_t child)
{
    int status = 0;

    for (int polls = 0; polls < MOST_POLLS; polls++) {
        const pid_t ended = waitpid(child, &status, WNOHANG);

        if (ended != 0)
            return ended == child && status == 0;
        (void)usleep(POLL_INTERVAL_US);
    }
    if (kill(-child, SIGKILL) == 0)
        (void)waitpid(child, NULL, 0);
    return false;
}

/* Whether the daemon at CUDA_MPS_PIPE_DIRECTORY took the command. */
static bool command(const char *line)
{
    int ends[2];

    if (pipe(ends) != 0)
        return false;

    const bool written = write(ends[1], line, strlen(line)) > 0;
    const pid_t child = close(ends[1]) == 0 && written ? start_control(NULL, ends[0]) : -1;
    return close(ends[0]) == 0 && child > 0 && await(child);
}

static bool is_running(void)
{
    return hy_mps_has_socket() && command("get_server_list\n");
}

static void tell_pes(const char *state)
{
    must("set a variable", setenv(HY_MPS_VARIABLE, state, 1));
}

static void stop(void)
{
    if (!command("quit\n"))
        (void)kill(-daemon_id, SIGTERM);
    (void)await(daemon_id);
}

/* The daemon runs in the foreground, so that it is oshrun's child and ends if that is killed. */
static bool start_daemon(const char *folder)
{
    must("set a variable", setenv(HY_MPS_PIPES, folder, 1));
    must("set a variable", setenv("CUDA_MPS_LOG_DIRECTORY", folder, 0));
    daemon_id = start_control("-f", process_null());
    for (int polls = 0; daemon_id > 0 && polls < MOST_POLLS; polls++) {
        if (is_running())
            return true;
        if (waitpid(daemon_id, NULL, WNOHANG) != 0)
            return false;
        (void)usleep(POLL_INTERVAL_US);
    }
    if (daemon_id > 0 && kill(-daemon_id, SIGKILL) == 0)
        (void)await(daemon_id);
    return false;
}

pid_t mps_start(const options_t *options, const char *folder)
{
    const int ngpus = options->mps == MPS_OFF ? 0 : hy_count_gpus();

    if (options->mps == MPS_ON && ngpus == 0)
        die(EXIT_FAILURE, "--mps=on, but this machine shows no GPU; check nvidia-smi and " VISIBLE
                          ", or drop the option");
    if (options->mps == MPS_OFF)
        tell_pes("off");
    if (ngpus == 0 || (options->mps == MPS_AUTO && options->npes <= ngpus))
        return 0;

    tell_pes("on");
    control = program_in_path(CONTROL);
    if (control && is_running())
        return 0;
    if (!control || !start_daemon(folder)) {
        const char *cause = control ? CONTROL " did not start; try it by hand"
                                    : CONTROL " is not in PATH; install it";

        if (options->mps == MPS_ON)
            die(EXIT_FAILURE, "--mps=on, but %s", cause);
        print_message("PEs will time-slice the GPU, which makes waits in kernels slow: %s, or pass "
                      "--mps=off",
                      cause);
        tell_pes("off");
        return 0;
    }
    must("register a clean-up", -abs(atexit(stop)));
    /* The daemon has applied the list, and renumbers the GPUs that its clients see. */
    must("unset a variable", unsetenv(VISIBLE));
    return daemon_id;
}
