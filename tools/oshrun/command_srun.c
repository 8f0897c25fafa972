#include "command_srun.h"

#include "machine.h"
#include "message.h"
#include "placement.h"
#include "slurm.h"

#include <stdlib.h>

static void add_hosts(words_t *command, const hosts_t *hosts)
{
    words_t names = {0};

    /* Unequal numbers need --distribution=arbitrary, which can crash Slurm 22.05's controller. */
    if (!placement_is_even(hosts))
        die(STATUS_USAGE, "the hosts have unequal numbers of PEs, which oshrun does not ask of "
                          "srun; make them equal, or use Open MPI's mpirun");
    for (const host_t *host = hosts->at; host < hosts->at + hosts->count; host++)
        words_add(&names, "%s", host->is_local ? machine_name() : host->name);

    char *list = words_joined(&names, ",");
    words_add(command, "--nodelist=%s", list);
    words_add(command, "--nodes=%d", hosts->count);
    words_add(command, "--ntasks-per-node=%d", hosts->at[0].npes);
    free(list);
    words_free(&names);
}

void command_for_srun(words_t *command, const options_t *options)
{
    static const char *const bindings[] = {
        [BIND_SHARE] = "none",    [BIND_NONE] = "none",  [BIND_HWTHREAD] = "threads",
        [BIND_CORE] = "cores",    [BIND_NUMA] = "ldoms", [BIND_PACKAGE] = "sockets",
        [BIND_SOCKET] = "sockets"};

    words_add(command, "--mpi=pmix");
    words_add(command, "--kill-on-bad-exit=1");
    words_add(command, "--export=ALL");
    words_add(command, "--input=0");
    words_add(command, "--cpu-bind=%s%s", options->report_bindings ? "verbose," : "",
              bindings[options->bind_to]);
    /* A PE cannot map the memory of a GPU that is hidden from it. */
    if (slurm_binds_gpus_unasked())
        words_add(command, "--gpu-bind=none");
    words_add(command, "--distribution=block");
    words_add(command, "--ntasks=%d", options->npes);
    if (options->hosts.count)
        add_hosts(command, &options->hosts);
    else if (options->npes < slurm_count_nodes())
        words_add(command, "--nodes=%d", options->npes);
    if (options->tags_output)
        words_add(command, "--label");
    if (options->oversubscribe)
        words_add(command, "--overcommit");
    /* Without this, srun would wait for the processors of the step that is waiting for it. */
    if (slurm_has_allocation() && slurm_is_in_step())
        words_add(command, "--overlap");
}
