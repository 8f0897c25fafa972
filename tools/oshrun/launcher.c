#include "launcher.h"

#include "message.h"
#include "program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define INSTALL "install Open MPI (openmpi-bin on Debian), PRRTE, or Slurm with its PMIx plug-in"

/* Fills `text` with the start of what a program prints when given `option`. */
static void read_output(const char *path, const char *option, char *text, size_t capacity)
{
    words_t words = {0};

    words_add(&words, "%s", path);

    char *quoted = words_quoted(&words), *line = formatted("%s %s 2>&1 </dev/null", quoted, option);
    FILE *output = must_have("start a process", popen(line, "re"));
    text[fread(text, 1, capacity - 1, output)] = '\0';
    (void)pclose(output); /* The text decides, whatever the exit status. */
    free(line);
    free(quoted);
    words_free(&words);
}

/* Names prove nothing: MPICH has an mpirun too, and either may be a link to oshrun itself. */
static dialect_t identify(const char *path)
{
    static const char open_mpi[] = "(Open MPI) ";
    const bool is_srun = strncmp(basename(path), "srun", strlen("srun")) == 0;
    char text[4096];

    read_output(path, is_srun ? "--mpi=list" : "--version", text, sizeof text);
    if (is_srun)
        return strstr(text, "\tpmix") || strstr(text, "srun: pmix") ? LAUNCHER_SRUN
                                                                    : LAUNCHER_UNSUPPORTED;

    const char *version = strstr(text, open_mpi);
    if (strstr(text, "(PRRTE)") || (version && strtol(version + strlen(open_mpi), NULL, 10) >= 5))
        return LAUNCHER_PRTERUN;
    return version || strstr(text, "(OpenRTE)") ? LAUNCHER_OLD_MPIRUN : LAUNCHER_UNSUPPORTED;
}

/* Tries each program of that name. `*unsupported` keeps the first path that is not a launcher. */
static launcher_t try_name(const char *name, char **unsupported)
{
    words_t paths = program_all_in_path(name);
    launcher_t found = {0};

    for (size_t i = 0; i < paths.count && !found.command; i++) {
        found.dialect = identify(paths.at[i]);
        /* Given its own path, mpirun puts its folders first in the PEs' PATH. */
        if (found.dialect != LAUNCHER_UNSUPPORTED)
            found.command = formatted("%s", i == 0 ? name : paths.at[i]);
        else if (!*unsupported)
            *unsupported = formatted("%s", paths.at[i]);
    }
    words_free(&paths);
    return found;
}

static launcher_t try_all(bool prefers_srun, char **unsupported)
{
    /* srun comes first or last. */
    static const char *const names[] = {"srun", "prterun", "mpirun", "mpirun.openmpi", "srun"};
    const size_t first = prefers_srun ? 0 : 1;
    launcher_t found = {0};

    for (size_t i = 0; i < HY_COUNT(names) - 1 && !found.command; i++)
        found = try_name(names[first + i], unsupported);
    return found;
}

launcher_t launcher_find(const char *wanted, bool prefers_srun)
{
    char *unsupported = NULL;
    const launcher_t found =
        wanted ? try_name(wanted, &unsupported) : try_all(prefers_srun, &unsupported);

    if (found.command) {
        free(unsupported);
        return found;
    }
    if (unsupported)
        die(STATUS_NOT_FOUND,
            "no PMIx launcher for other hosts was found (%s is not one); " INSTALL, unsupported);
    if (wanted)
        die(STATUS_NOT_FOUND,
            "--launcher %s was not found; give srun, prterun, mpirun or the path of one, "
            "or " INSTALL,
            wanted);
    die(STATUS_NOT_FOUND,
        "PEs on other hosts need srun, prterun or mpirun, and none is in PATH; " INSTALL);
}
