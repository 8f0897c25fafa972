/* The job: this PE's place in it, and the host resources that every layer above relies on. */
#ifndef HY_CORE_JOB_H
#define HY_CORE_JOB_H

#include "util/error.h"

#include <sched.h>
#include <shmemx.h>

typedef struct {
    int pe;
    int npes;              /* 0 outside init ... finalize. */
    bool spans_nodes;      /* So requests may outlast their calls. */
    cpu_set_t *processors; /* Those that each PE of the host may run on, by rank. */
    int *caches;           /* Likewise, its last cache. */
    uint8_t *gpu_links;    /* A halyard_link_t to each PE of the node, while a GPU is attached. */
} hy_job_t;

extern HY_HIDDEN hy_job_t hy_job;

/* Local, and part of starting. It fails if a setting cannot be used. */
bool hy_job_take_settings(hy_reason_t *why);

/* Collective. `attr` may be NULL. It fails, and says why, if some of its group are in a job. */
bool hy_job_start(const char *call, const shmemx_init_attr_t *attr);

/* Collective over the group of `attr`: whether that is the running job. If not, it says so. */
bool hy_job_has_group(const char *call, const shmemx_init_attr_t *attr);

/* Collective, once the layers above have started too. */
void hy_job_finish_start(const char *call);

/* Collective: makes a heap that has just been opened as small as the smallest node's. */
void hy_job_level_heap(const char *call, shmemx_space_t space);

/*
 * Collective: completes all requests and meets the others. Then no PE serves another node.
 * `is_unannounced`: the program should have finalized, but exits.
 */
void hy_job_part(const char *call, bool is_unannounced);

/* After parting. */
void hy_job_stop(const char *call);

/* For a process that is about to exit: after parting or stopping, and without either. */
void hy_job_sign_off(const char *call);
void hy_job_abandon(const char *call);

_Noreturn void hy_job_reject_call(const char *call);

HY_INLINE void hy_job_require(const char *call)
{
    if (HY_UNLIKELY(hy_job.npes == 0))
        hy_job_reject_call(call);
}

#endif
