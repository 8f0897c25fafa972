#include "boot/boot.h"

#include "boot/pmix.h"
#include "boot/rank_owner.h"
#include "diag/wait_record.h"
#include "util/error.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

/* A program that a PE has started is a job of one, whatever variables it has inherited. */
static bool is_child_of_pe;

bool hy_boot_is_launched(void)
{
    return !is_child_of_pe && getenv("PMIX_NAMESPACE") && getenv("PMIX_RANK");
}

void hy_boot_prepare(void)
{
    is_child_of_pe = hy_rank_is_owned_by_ancestor();
    if (is_child_of_pe)
        hy_error_set_pe(0);
    else
        hy_rank_claim_at_load();
    if (!hy_boot_is_launched())
        return;
    hy_status_find_launchers_table(getenv("PMIX_NAMESPACE"), hy_error_pe());
    hy_boot_prepare_pmix();
    /* A launcher's pipe would be block-buffered, and lose the last lines of a PE that is killed. */
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
}

void hy_boot_claim_rank(const char *call)
{
    if (!is_child_of_pe)
        hy_rank_claim(call);
}

/* The leading number of a variable, or 1 if it has none. */
static int count_in(const char *variable)
{
    const char *text = getenv(variable);
    const long count = text ? strtol(text, NULL, 10) : 1;

    return count > 1 && count < INT_MAX / 2 ? (int)count : 1;
}

int hy_boot_guess_npes_on_node(void)
{
    /* Those of torchrun, mpirun and srun. An earlier one may run under a later one. */
    static const char *const variables[] = {"LOCAL_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE",
                                            "SLURM_STEP_TASKS_PER_NODE"};
    int count = 1;

    for (size_t i = 0; i < HY_COUNT(variables) && count == 1; i++)
        count = count_in(variables[i]);
    return count;
}

/* Under such a launcher each process would be a job of its own, and give wrong answers quietly. */
static void refuse_launchers_without_pmix(const char *call)
{
    static const char *const job_sizes[] = {"PMI_SIZE", "SLURM_STEP_NUM_TASKS"};

    for (size_t i = 0; i < HY_COUNT(job_sizes); i++) {
        const int size = count_in(job_sizes[i]);

        if (size > 1)
            hy_fatal(call,
                     "the launcher started %d processes (%s) but offers no PMIx; start the job "
                     "with " HY_OSHRUN ", Open MPI's mpirun or srun --mpi=pmix",
                     size, job_sizes[i]);
    }
}

hy_boot_t hy_boot_start(const char *call)
{
    if (hy_boot_is_launched())
        return hy_boot_start_pmix(call);
    hy_error_set_pe(0);
    if (!is_child_of_pe)
        refuse_launchers_without_pmix(call);
    return (hy_boot_t){.pe = 0, .npes = 1, .id = 1};
}
