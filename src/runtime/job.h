/* Starts and stops the layers that every job needs: bootstrap, network, host heap and teams. */
#ifndef HY_RUNTIME_JOB_H
#define HY_RUNTIME_JOB_H

#include "boot/job.h"

/* Local, and part of starting. It fails if a setting cannot be used. */
bool hy_job_take_settings(hy_reason_t *why);

/* Collective. `attr` may be NULL. It fails, and says why, if some of its group are in a job. */
bool hy_job_start(const char *call, const shmemx_init_attr_t *attr);

/* Collective over the group of `attr`: whether that is the running job. If not, it says so. */
bool hy_job_has_group(const char *call, const shmemx_init_attr_t *attr);

/* Collective, once the layers above have started too. */
void hy_job_finish_start(const char *call);

/*
 * Collective: completes all requests and meets the others. Then no PE serves another node.
 * `is_unannounced`: the program should have finalized, but exits.
 */
void hy_job_final_barrier(const char *call, bool is_unannounced);

/* After parting. */
void hy_job_stop(const char *call);

/* For a process that is about to exit: after parting or stopping, and without either. */
void hy_job_leave_launcher(const char *call);
void hy_job_abandon(const char *call);

#endif
