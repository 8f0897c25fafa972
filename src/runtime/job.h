/* Starts and stops the layers that every job needs: bootstrap, network, host heap and teams. */
#ifndef HY_RUNTIME_JOB_H
#define HY_RUNTIME_JOB_H

#include "boot/job.h"

/* The first step of a start, which is local. It fails if a setting cannot be used. */
bool hy_job_take_settings(hy_reason_t *why);

/* Collective. `attr` may be NULL. It fails, and says why, if some of its group are in a job. */
bool hy_job_start(const char *call, const shmemx_init_attr_t *attr);

/* Collective over the group of `attr`: whether that is the running job. If not, it says so. */
bool hy_job_has_group(const char *call, const shmemx_init_attr_t *attr);

/* Collective, once the layers above have started too. */
void hy_job_finish_start(const char *call);

/*
 * The finalize barrier. It completes all requests first, and afterwards no PE serves another node.
 * `is_unannounced` says that the program exits although it should have finalized. `after_barrier`
 * runs once all PEs have arrived, and may still exchange tagged messages.
 */
void hy_job_final_barrier(const char *call, bool is_unannounced,
                          void (*after_barrier)(const char *call));

/* Frees everything. It follows the finalize barrier. */
void hy_job_stop(const char *call);

/*
 * A process that is about to exit calls the first after the finalize barrier, or the second if it
 * skips that barrier.
 */
void hy_job_leave_launcher(const char *call);
void hy_job_abandon(const char *call);

#endif
