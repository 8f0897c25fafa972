#include "command_mpirun.h"

#include "message.h"
#include "slurm.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* These launchers refuse an option that comes twice, so the user's replaces ours. */
static void add_default(words_t *command, const options_t *options, const char *name,
                        const char *value, const char *modifier)
{
    const size_t length = strlen(name);

    for (size_t i = 0; i < options->launcher_arguments.count; i++) {
        const char *given = options->launcher_arguments.at[i];

        given += strspn(given, "-");
        if (strcspn(given, "=") == length && strncmp(given, name, length) == 0)
            return;
    }
    words_add(command, "--%s", name);
    words_add(command, "%s%s", value, modifier);
}

static void add_hosts(words_t *command, const hosts_t *hosts)
{
    words_t entries = {0};

    for (int i = 0; i < hosts->count; i++)
        words_add(&entries, "%s:%d", hosts->at[i].name, hosts->at[i].npes);

    char *list = words_joined(&entries, ",");
    words_add(command, "--host");
    words_add(command, "%s", list);
    free(list);
    words_free(&entries);
}

static void add_layout(words_t *command, const options_t *options, dialect_t dialect)
{
    const char *package = dialect == LAUNCHER_OLD_MPIRUN ? "socket" : "package";
    const char *const objects[] = {[BIND_HWTHREAD] = "hwthread",
                                   [BIND_CORE] = "core",
                                   [BIND_NUMA] = "numa",
                                   [BIND_PACKAGE] = package,
                                   [BIND_SOCKET] = package};
    const char *object = objects[options->bind_to];
    /* With hosts, the slots that we pass on already hold every PE. */
    const bool may_overfill =
        slurm_has_allocation() ? options->oversubscribe : !options->hosts.count;

    add_default(command, options, "map-by", object ? object : "slot",
                may_overfill ? ":oversubscribe" : "");
    if (object)
        add_default(command, options, "rank-by", "slot", "");
    add_default(command, options, "bind-to", object ? object : "none",
                object ? ":overload-allowed" : "");
    if (options->report_bindings && dialect == LAUNCHER_OLD_MPIRUN)
        words_add(command, "--report-bindings");
    else if (options->report_bindings)
        add_default(command, options, "display", "bind", "");
}

static bool is_forwarded(const char *name, const words_t *exported)
{
    static const char *const patterns[] = {"SHMEM_*", "SMA_*", "HALYARD_*", "UCX_*",
                                           "CUDA_*",  "OMP_*", "PATH",      "LD_LIBRARY_PATH"};

    for (size_t i = 0; i < exported->count; i++)
        if (strcspn(exported->at[i], "=") == strlen(name) &&
            strncmp(exported->at[i], name, strlen(name)) == 0)
            return true;
    /* These describe this host's GPUs, and another host has its own. */
    if (strcmp(name, "CUDA_VISIBLE_DEVICES") == 0 || fnmatch("CUDA_MPS_*", name, 0) == 0)
        return false;
    for (size_t i = 0; i < HY_COUNT(patterns); i++)
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    return false;
}

/* Variables are passed by name, so that the launcher's parser never sees their values. */
static void add_variables(words_t *command, const words_t *exported)
{
    for (char **variable = environ; *variable; variable++) {
        char *name = formatted("%.*s", (int)strcspn(*variable, "="), *variable);

        if (is_forwarded(name, exported)) {
            words_add(command, "-x");
            words_add(command, "%s", name);
        }
        free(name);
    }
}

void command_for_mpirun(words_t *command, const options_t *options, dialect_t dialect)
{
    if (geteuid() == 0)
        words_add(command, "--allow-run-as-root");
    words_add(command, "-n");
    words_add(command, "%d", options->npes);
    if (options->hosts.count)
        add_hosts(command, &options->hosts);
    add_layout(command, options, dialect);
    if (options->tags_output && dialect == LAUNCHER_OLD_MPIRUN)
        words_add(command, "--tag-output");
    else if (options->tags_output)
        add_default(command, options, "output", "tag", "");
    add_variables(command, &options->exported);
}
