#include "launcher.h"

#include "message.h"
#include "program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define INSTALL "install Open MPI (openmpi-bin on Debian), PRRTE, or Slurm with its PMIx plug-in"

/* The start of what a program prints when given `option`. */
static void ask(const char *path, const char *option, char *answer, size_t room)
{
    words_t words = {0};

    words_add(&words, "%s", path);

    char *quoted = words_quoted(&words), *line = formatted("%s %s 2>&1 </dev/null", quoted, option);
    FILE *output = must_have("start a process", popen(line, "re"));
    answer[fread(answer, 1, room - 1, output)] = '\0';
    (void)pclose(output); /* The answer decides, whatever the status. */
    free(line);
    free(quoted);
    words_free(&words);
}

/* Names prove nothing: MPICH has an mpirun too, and either may be a link to oshrun itself. */
static dialect_t identify(const char *path)
{
    static const char open_mpi[] = "(Open MPI) ";
    const bool is_srun = strncmp(basename(path), "srun", strlen("srun")) == 0;
    char answer[4096];

    ask(path, is_srun ? "--mpi=list" : "--version", answer, sizeof answer);
    if (is_srun)
        return strstr(answer, "\tpmix") || strstr(answer, "srun: pmix") ? LAUNCHER_SRUN
                                                                        : LAUNCHER_UNFIT;

    const char *version = strstr(answer, open_mpi);
    if (strstr(answer, "(PRRTE)") || (version && strtol(version + strlen(open_mpi), NULL, 10) >= 5))
        return LAUNCHER_PRTERUN;
    return version || strstr(answer, "(OpenRTE)") ? LAUNCHER_OLD_MPIRUN : LAUNCHER_UNFIT;
}

/* Tries each program of that name. Sets `*unfit`, if it is NULL, to one that will not do. */
static launcher_t try_name(const char *name, char **unfit)
{
    words_t paths = program_all_in_path(name);
    launcher_t found = {0};

    for (size_t i = 0; i < paths.count && !found.command; i++) {
        found.dialect = identify(paths.at[i]);
        /* Given its own path, mpirun puts its folders first in the PEs' PATH. */
        if (found.dialect != LAUNCHER_UNFIT)
            found.command = formatted("%s", i == 0 ? name : paths.at[i]);
        else if (!*unfit)
            *unfit = formatted("%s", paths.at[i]);
    }
    words_free(&paths);
    return found;
}

static launcher_t try_all(bool prefers_srun, char **unfit)
{
    /* srun comes first or last. */
    static const char *const names[] = {"srun", "prterun", "mpirun", "mpirun.openmpi", "srun"};
    const size_t first = prefers_srun ? 0 : 1;
    launcher_t found = {0};

    for (size_t i = 0; i < HY_COUNT(names) - 1 && !found.command; i++)
        found = try_name(names[first + i], unfit);
    return found;
}

launcher_t launcher_find(const char *wanted, bool prefers_srun)
{
    char *unfit = NULL;
    const launcher_t found = wanted ? try_name(wanted, &unfit) : try_all(prefers_srun, &unfit);

    if (found.command) {
        free(unfit);
        return found;
    }
    if (unfit)
        die(STATUS_NOT_FOUND,
            "no PMIx launcher for other hosts was found (%s is not one); " INSTALL, unfit);
    if (wanted)
        die(STATUS_NOT_FOUND,
            "--launcher %s was not found; give srun, prterun, mpirun or the path of one, "
            "or " INSTALL,
            wanted);
    die(STATUS_NOT_FOUND,
        "PEs on other hosts need srun, prterun or mpirun, and none is in PATH; " INSTALL);
}
