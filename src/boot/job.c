#include "boot/job.h"

#include <stdlib.h>

hy_job_t hy_job;

static bool has_run;

void hy_job_clear(void)
{
    free(hy_job.processors);
    free(hy_job.caches);
    hy_job = (hy_job_t){0};
    has_run = true;
}

bool hy_job_has_run(void)
{
    return has_run;
}

void hy_job_reject_call(const char *call)
{
    hy_fatal(call, has_run ? "called after shmem_finalize; move the call before it"
                           : "called before shmem_init; call that first");
}
