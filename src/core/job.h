/* The job: this PE's place in it, and the host resources that every layer above relies on. */
#ifndef HY_CORE_JOB_H
#define HY_CORE_JOB_H

#include "util/base.h"

#include <sched.h>
#include <shmemx.h>

typedef struct {
    int pe;
    int npes;              /* 0 outside init ... finalize. */
    cpu_set_t *processors; /* Those that each PE may run on. */
    int *caches;           /* The last cache of each PE. */
    uint8_t *gpu_links;    /* A halyard_link_t to each PE, while a GPU is attached. */
} hy_job_t;

extern HY_HIDDEN hy_job_t hy_job;

/* Collective. `attr` may be NULL. Before the stop, all PEs have met in a barrier. */
void hy_job_start(const char *call, const shmemx_init_attr_t *attr);
void hy_job_stop(const char *call);

/* Only tells the launcher that this PE is done, for a process that is about to exit. */
void hy_job_sign_off(const char *call);

_Noreturn void hy_job_reject_call(const char *call);

HY_INLINE void hy_job_require(const char *call)
{
    if (HY_UNLIKELY(hy_job.npes == 0))
        hy_job_reject_call(call);
}

#endif
