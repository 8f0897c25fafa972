#include "delegate.h"

#include "command_mpirun.h"
#include "command_srun.h"
#include "message.h"
#include "placement.h"
#include "slurm.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool delegate_is_needed(const options_t *options)
{
    const hosts_t *hosts = &options->hosts;
    const bool lists_others = hosts->count > 1 || (hosts->count == 1 && !hosts->at[0].is_local);

    if (options->launcher && strcmp(options->launcher, "none") != 0)
        return true;
    if (options->launcher && lists_others)
        die(STATUS_USAGE, "--launcher none cannot start PEs on other hosts; drop it, or the hosts");
    if (options->launcher || hosts->count)
        return lists_others;
    return slurm_has_allocation() && slurm_has_other_nodes() && !slurm_is_in_step();
}

/* Launchers take these for their own even after the program. */
static bool is_taken_by_launcher(const char *argument)
{
    static const char *const patterns[] = {":", "-*mca", "-am", "--am", "-tune", "--tune"};

    for (size_t i = 0; i < HY_COUNT(patterns); i++)
        if (fnmatch(patterns[i], argument, 0) == 0)
            return true;
    return false;
}

/* A shell hides the arguments if the launcher would take any. */
static void add_program(words_t *command, const char *path, char **arguments)
{
    words_t program = {0};
    bool must_hide = false;

    /* Not every launcher looks in the current folder, and a leading dash would make an option. */
    words_add(&program, "%s%s", strchr(path, '/') && *path != '-' ? "" : "./", path);
    for (; *arguments; arguments++) {
        words_add(&program, "%s", *arguments);
        must_hide |= is_taken_by_launcher(*arguments);
    }
    if (must_hide) {
        char *line = words_quoted(&program);

        words_add(command, "/bin/sh");
        words_add(command, "-c");
        words_add(command, "exec %s", line);
        free(line);
    } else {
        words_add_all(command, &program);
    }
    words_free(&program);
}

static words_t build_command(const options_t *options, const char *path)
{
    /* Outside an allocation, srun would wait in the queue for one. */
    const bool prefers_srun = slurm_has_allocation() && placement_is_even(&options->hosts);
    const launcher_t launcher = launcher_find(options->launcher, prefers_srun);
    words_t command = {0};

    words_add(&command, "%s", launcher.command);
    if (launcher.dialect == LAUNCHER_SRUN)
        command_for_srun(&command, options);
    else
        command_for_mpirun(&command, options, launcher.dialect);
    /* The user's arguments come last, so that they override oshrun's. */
    words_add_all(&command, &options->launcher_arguments);
    add_program(&command, path, options->command + 1);
    free(launcher.command);
    return command;
}

/* The values of -x reach the launcher in its environment, so a pasted command must set them. */
static void print_command(const words_t *exported, const words_t *command)
{
    words_t line = {0};

    for (size_t i = 0; i < exported->count; i++) {
        if (!strchr(exported->at[i], '='))
            continue;
        if (line.count == 0)
            words_add(&line, "env");
        words_add(&line, "%s", exported->at[i]);
    }
    words_add_all(&line, command);

    char *text = words_quoted(&line);
    must("write to standard output", puts(text));
    must("write to standard output", fflush(stdout));
    free(text);
    words_free(&line);
}

void delegate_run(const options_t *options, const char *path)
{
    if (options->mps == MPS_ON)
        die(STATUS_USAGE, "--mps=on cannot be passed to another launcher; drop it, and start "
                          "nvidia-cuda-mps-control -d on each host");

    words_t command = build_command(options, path);
    if (options->dry_run) {
        print_command(&options->exported, &command);
        words_free(&command);
        exit(EXIT_SUCCESS);
    }
    execvp(command.at[0], command.at);
    die(STATUS_CANNOT_RUN, "cannot start %s: %s; try the command that --dry-run prints",
        command.at[0], strerror(errno));
}
