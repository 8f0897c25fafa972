/*
 * Ends a job whose waits can never end: those for a PE that has exited without finalizing, and
 * those of two PEs for each other. An early exit is no fault by itself, so this needs proof.
 */
#ifndef HY_DIAG_DEADLOCK_H
#define HY_DIAG_DEADLOCK_H

#include "diag/wait_record.h"

/* What a PE has sent for its program: requests, and letters. */
typedef struct {
    uint64_t begun; /* It changes with each message or transfer. */
    bool has_arrived;
} hy_traffic_t;

/* What the detector must know of the job. The functions are NULL on one node. */
typedef struct {
    int pe;
    uint64_t world_tag;
    bool (*try_sample_traffic)(const char *call, hy_traffic_t *traffic);
    bool (*are_other_hosts_stalled)(const char *call, bool *has_waiter);
} hy_deadlock_job_t;

/* At the start of an init, and at its end. Threads that start in between are not the program's. */
void hy_deadlock_prepare(void);
void hy_deadlock_start(const hy_deadlock_job_t *job);
void hy_deadlock_stop(void);

/* Ends the job if `pe` is on this host, and has exited without finalizing. */
void hy_deadlock_reject_if_exited(const char *call, int pe);

#endif
