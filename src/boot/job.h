/* The running job, and this PE's place in it. */
#ifndef HY_BOOT_JOB_H
#define HY_BOOT_JOB_H

#include "util/error.h"

#include <sched.h>
#include <shmemx.h>

typedef struct {
    int pe;
    int npes;              /* 0 outside init ... finalize. */
    bool spans_nodes;      /* So requests may outlast their calls. */
    cpu_set_t *processors; /* Those that each PE of the host may run on, by rank. */
    int *caches;           /* Likewise, its last cache. */
    uint8_t
        *p2p_levels; /* A halyard_p2p_level_t to each PE of the node, while a GPU is attached. */
} hy_job_t;

extern HY_HIDDEN hy_job_t hy_job;

/* At the end of a finalize. */
void hy_job_clear(void);
bool hy_job_has_run(void);

_Noreturn void hy_job_reject_call(const char *call);

HY_INLINE void hy_job_require(const char *call)
{
    if (HY_UNLIKELY(hy_job.npes == 0))
        hy_job_reject_call(call);
}

#endif
