/* getopt_long is not used: it takes abbreviations, which each new option could make ambiguous. */
#include "options.h"

#include "count.h"
#include "message.h"
#include "placement.h"
#include "slurm.h"
#include "util/parse.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TIMEOUT "HALYARD_TIMEOUT"
#define PROFILE_FOLDER "halyard-profile"

static const char usage[] =
    "-n N [options] program [arguments]\n"
    "Run an OpenSHMEM program as N PEs, on this machine or on several.\n"
    "\n"
    "  -n N, -np N        the number of PEs, which may exceed the number of cores\n"
    "  -x NAME[=VALUE]    set a variable for the PEs, who also inherit all of oshrun's\n"
    "  --bind-to WHAT     share (an equal share of the cores: the default), none,\n"
    "                     or one hwthread, core, numa or package\n"
    "  --report-bindings  print the processors of each PE\n"
    "  --mps WHEN         start a private CUDA MPS daemon: auto (when PEs outnumber\n"
    "                     GPUs: the default), on or off; a running one is used as it is\n"
    "  --tag-output       start each line of output with the number of its PE\n"
    "  --timeout TIME     after so long (90, 5m, 2h), print what each PE waits for and\n"
    "                     end the job; SIGUSR1 to oshrun prints that and lets it run\n"
    "  --check            catch transfers past a block, uses of a freed one and\n"
    "                     blocks that are never freed; this makes calls slower\n"
    "  --profile[=DIR]    print where the time in calls goes, and write a page and\n"
    "                     a trace in DIR (by default, " PROFILE_FOLDER ")\n"
    "  -h, --help         print this\n"
    "  -V, --version      print the version\n"
    "\n"
    "For other hosts, and in a Slurm allocation, oshrun delegates to srun, prterun\n"
    "or Open MPI's mpirun. -n is then one PE for each slot, unless it is given.\n"
    "\n"
    "  -H, --host LIST    the hosts and their slots, as in a:2,b:2\n"
    "  --hostfile FILE    the same, one to a line: NAME, NAME:N or NAME slots=N\n"
    "  --oversubscribe    allow more PEs than slots\n"
    "  --launcher WHICH   srun, prterun, mpirun, the path of one, or none to stay here\n"
    "  --launcher-arg ARG pass one argument to that launcher; may be repeated\n"
    "  --dry-run          print its command, and start nothing\n"
    "\n"
    "Other hosts get SHMEM_*, SMA_*, HALYARD_*, UCX_*, CUDA_*, OMP_*, PATH,\n"
    "LD_LIBRARY_PATH and what -x names, but not this host's choice of GPUs or its\n"
    "MPS. They start no MPS daemon.\n"
    "\n"
    "PE 0 gets standard input. The exit status is that of the first PE to fail.\n";

static bool is(const char *argument, const char *name)
{
    return strcmp(argument, name) == 0;
}

/* The value of option `name`, from "name value" or "name=value"; NULL if `**cursor` is another. */
static const char *value_of(char ***cursor, const char *name)
{
    const char *argument = **cursor;
    const size_t length = strlen(name);

    if (strncmp(argument, name, length) != 0)
        return NULL;
    if (argument[length] == '=')
        return argument + length + 1;
    if (length == 2 && isdigit((unsigned char)argument[length]))
        return argument + length;
    if (argument[length] != '\0')
        return NULL;
    if (!*++*cursor)
        die(STATUS_USAGE, "%s needs a value; see " HY_OSHRUN " --help", name);
    return **cursor;
}

/* The same for `name` after one dash or two, since launchers differ in that. */
static const char *value_of_either(char ***cursor, const char *name)
{
    const char *value = value_of(cursor, name);

    return value ? value : value_of(cursor, name + 1);
}

static int parse_count(const char *text)
{
    const int count = count_parse(text);

    if (!count)
        die(STATUS_USAGE, "-n %s is not a number of PEs; pass a whole number from 1 to %d", text,
            MOST_PES);
    return count;
}

static int parse_choice(const char *option, const char *text, const char *choices)
{
    size_t index;

    if (!hy_parse_choice(text, choices, &index))
        die(STATUS_USAGE, "%s %s is not a choice; use one of %s", option, text, choices);
    return (int)index;
}

void options_export(options_t *options, const char *text)
{
    const int length = (int)strcspn(text, "=");
    char *name = formatted("%.*s", length, text);

    if (length == 0)
        die(STATUS_USAGE, "-x %s names no variable; write -x NAME or -x NAME=VALUE", text);
    if (text[length] == '=')
        must("set a variable", setenv(name, text + length + 1, 1));
    else if (!getenv(name))
        print_message(
            "-x %s: that variable is not set, so the PEs will not have it; write -x %s=VALUE", name,
            name);
    words_add(&options->exported, "%s", text);
    free(name);
}

static size_t parse_time(const char *name, const char *text)
{
    size_t seconds = 0;

    if (!hy_parse_seconds(text, &seconds))
        die(STATUS_USAGE, "%s\"%s\" is not a time; write it as " HY_SECONDS_FORMS, name, text);
    return seconds;
}

/* The timeout is exported as a variable, so that it also reaches the PEs of another launcher. */
static void set_timeout(options_t *options, const char *text)
{
    char *variable = formatted(TIMEOUT "=%zu", parse_time("--timeout ", text));

    options_export(options, variable);
    free(variable);
}

static const char *parse_folder(const char *text)
{
    if (hy_is_blank(text))
        die(STATUS_USAGE, "--profile= names no folder; write --profile or --profile=DIR");
    /* A shell leaves a tilde alone after an option's equals sign. */
    if (*text == '~' && (!text[1] || text[1] == '/') && getenv("HOME"))
        return formatted("%s%s", getenv("HOME"), text + 1);
    return text;
}

static _Noreturn void print_and_exit(const char *before_name, const char *after_name)
{
    must("write to standard output",
         printf("%s%s %s", before_name, program_invocation_short_name, after_name));
    exit(EXIT_SUCCESS);
}

/*
 * With both options, Open MPI selects among the file's hosts, where a user may expect their union.
 * oshrun refuses to guess.
 */
static void add_hosts(hosts_t *hosts, void (*add)(hosts_t *, const char *), const char *value)
{
    static void (*added_by)(hosts_t *, const char *);

    if (added_by && added_by != add)
        die(STATUS_USAGE, "both --host and --hostfile are given; keep one of them");
    added_by = add;
    add(hosts, value);
}

/* Returns whether `**cursor` was an option for jobs on several hosts. */
static bool parse_delegate_option(char ***cursor, options_t *options)
{
    const char *value;

    if ((value = value_of(cursor, "-H")) || (value = value_of_either(cursor, "--host")) ||
        (value = value_of_either(cursor, "--hosts")))
        add_hosts(&options->hosts, hosts_add_list, value);
    else if ((value = value_of_either(cursor, "--hostfile")) || (value = value_of(cursor, "-f")) ||
             (value = value_of_either(cursor, "--machinefile")))
        add_hosts(&options->hosts, hosts_add_file, value);
    else if ((value = value_of(cursor, "--launcher")))
        options->launcher = value;
    else if ((value = value_of(cursor, "--launcher-arg")))
        words_add(&options->launcher_arguments, "%s", value);
    else if (is(**cursor, "--oversubscribe"))
        options->oversubscribe = true;
    else if (is(**cursor, "--dry-run"))
        options->dry_run = true;
    else
        return false;
    return true;
}

static void parse_one(char ***cursor, options_t *options)
{
    const char *argument = **cursor, *value;

    if ((value = value_of(cursor, "-n")) || (value = value_of_either(cursor, "--np")))
        options->npes = parse_count(value);
    else if ((value = value_of(cursor, "-x")))
        options_export(options, value);
    else if ((value = value_of(cursor, "--bind-to")))
        options->bind_to = (bind_t)parse_choice("--bind-to", value,
                                                "share|none|hwthread|core|numa|package|socket");
    else if ((value = value_of(cursor, "--mps")))
        options->mps = (mps_t)parse_choice("--mps", value, "auto|on|off");
    else if ((value = value_of_either(cursor, "--timeout")))
        set_timeout(options, value);
    else if (is(argument, "--profile"))
        options->profile_folder = PROFILE_FOLDER;
    else if ((value = value_of(cursor, "--profile")))
        options->profile_folder = parse_folder(value);
    else if (is(argument, "--check"))
        options_export(options, "HALYARD_CHECK=on");
    else if (is(argument, "--tag-output") || is(argument, "-tag-output"))
        options->tags_output = true;
    else if (is(argument, "--report-bindings"))
        options->report_bindings = true;
    else if (is(argument, "-h") || is(argument, "--help"))
        print_and_exit("Usage: ", usage);
    else if (is(argument, "-V") || is(argument, "--version"))
        print_and_exit("", "(" PACKAGE_NAME ") " PACKAGE_VERSION "\n");
    /* Scripts written for Open MPI ask for this, which we always allow. */
    else if (!is(argument, "--allow-run-as-root") && !parse_delegate_option(cursor, options))
        die(STATUS_USAGE, "unknown option %s; see " HY_OSHRUN " --help", argument);
}

options_t options_parse(char **argv)
{
    options_t options = {0};
    char **cursor = argv + 1;

    for (; *cursor && **cursor == '-' && !is(*cursor, "--"); cursor++)
        parse_one(&cursor, &options);

    const char *timeout = getenv(TIMEOUT);
    if (timeout && !hy_is_blank(timeout))
        options.timeout = parse_time(TIMEOUT "=", timeout);
    options.command = cursor + (*cursor && is(*cursor, "--"));
    if (!*options.command)
        die(STATUS_USAGE, "no program to run; write " HY_OSHRUN " -n 2 ./program");
    if (options.hosts.count)
        options.npes = placement_plan(&options.hosts, options.npes, options.oversubscribe);
    /* In a step, each of its tasks would start that many. */
    if (options.npes == 0 && slurm_has_allocation() && !slurm_is_in_step())
        options.npes = slurm_count_tasks();
    if (options.npes == 0)
        die(STATUS_USAGE, "the number of PEs is missing; write " HY_OSHRUN " -n 2 %s",
            *options.command);
    return options;
}
