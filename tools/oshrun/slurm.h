/* The Slurm allocation that oshrun runs in, as its variables describe it. */
#ifndef HY_TOOLS_OSHRUN_SLURM_H
#define HY_TOOLS_OSHRUN_SLURM_H

#include <stdbool.h>

bool slurm_has_allocation(void);

/* Whether oshrun is itself one of the tasks that a launcher started in the allocation. */
bool slurm_is_in_step(void);

/* Whether the allocation has a node that is not this machine. */
bool slurm_has_other_nodes(void);

/* These are 0 if unknown. */
int slurm_count_nodes(void);
int slurm_count_tasks(void);

/* Whether srun would show each task only its own GPUs, as --gpus-per-task implies. */
bool slurm_binds_gpus_unasked(void);

#endif
