#include "slurm.h"

#include "count.h"
#include "machine.h"

#include <stdlib.h>
#include <string.h>

/* The batch script and salloc's shell have step numbers from here up, if any. */
#define FIRST_SPECIAL_STEP 0xfffffff0ULL

/* NULL if it is empty, as when a user has cleared it. */
static const char *variable(const char *name)
{
    const char *value = getenv(name);

    return value && *value ? value : NULL;
}

bool slurm_has_allocation(void)
{
    return variable("SLURM_JOB_ID") && variable("SLURM_JOB_NODELIST");
}

bool slurm_is_in_step(void)
{
    const char *step = variable("SLURM_STEP_ID");

    /* mpirun starts the tasks of its own node outside any step. */
    return variable("PMIX_RANK") || (step && strtoull(step, NULL, 10) < FIRST_SPECIAL_STEP);
}

bool slurm_has_other_nodes(void)
{
    /* Slurm's name for a node need not be its host name. */
    const char *nodes = variable("SLURM_JOB_NODELIST"), *here = variable("SLURMD_NODENAME");

    return nodes && !(here && strcmp(nodes, here) == 0) && !machine_has_name(nodes);
}

bool slurm_binds_gpus_unasked(void)
{
    const char *per_task = variable("SLURM_TRES_PER_TASK");

    return !variable("SLURM_GPU_BIND") &&
           (variable("SLURM_GPUS_PER_TASK") || variable("SLURM_NTASKS_PER_GPU") ||
            (per_task && strstr(per_task, "gpu")));
}

int slurm_count_nodes(void)
{
    return count_parse(variable("SLURM_JOB_NUM_NODES"));
}

int slurm_count_tasks(void)
{
    return count_parse(variable("SLURM_NTASKS"));
}
