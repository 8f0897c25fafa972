/* The running job, and this PE's number in it. */
#ifndef HY_BOOT_JOB_H
#define HY_BOOT_JOB_H

#include "util/error.h"

#include <sched.h>
#include <shmemx.h>

typedef struct {
    int pe;
    int npes;              /* 0 outside init ... finalize. */
    bool spans_nodes;      /* If so, a request may complete after its call has returned. */
    cpu_set_t *processors; /* Those that each PE of the host may run on, by rank. */
    int *caches;           /* The last-level cache of each PE of the host, by rank. */
    uint8_t *p2p_levels;   /* While a GPU is attached, a halyard_p2p_level_t by node rank. */
} hy_job_t;

extern HY_HIDDEN hy_job_t hy_job;

/* Call this at the end of a finalize. */
void hy_job_clear(void);
bool hy_job_has_run(void);

_Noreturn void hy_job_reject_call(const char *call);

HY_INLINE void hy_job_require(const char *call)
{
    if (HY_UNLIKELY(hy_job.npes == 0))
        hy_job_reject_call(call);
}

#endif
