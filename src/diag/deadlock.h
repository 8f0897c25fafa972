/*
 * The deadlock detector. It examines the wait records of long waits, and ends the job in two cases:
 * PEs wait for a PE that has exited without shmem_finalize, or two PEs wait for each other. An
 * early exit is no error by itself, so the detector acts only on proof that a wait cannot end
 * (stall.h).
 */
#ifndef HY_DIAG_DEADLOCK_H
#define HY_DIAG_DEADLOCK_H

#include "diag/wait_record.h"

/* The state of the requests and tagged messages that a PE has sent for its program. */
typedef struct {
    uint64_t issued; /* This changes with each message or transfer. */
    bool has_arrived;
} hy_traffic_t;

/* What the detector must know of the job. The first two functions are NULL on one node. */
typedef struct {
    int pe;
    uint64_t world_tag;
    bool (*try_sample_traffic)(const char *call, hy_traffic_t *traffic);
    bool (*are_other_hosts_stalled)(const char *call, bool *has_waiter);

    /* NULL where a launcher ends the job when a PE dies. Otherwise each PE watches one other. */
    bool (*has_lost_neighbour)(int *pe);
} hy_deadlock_job_t;

/*
 * Call the first at the start of an init, and the second at its end. Threads that start in between
 * belong to libraries such as PMIx, and do not count as the program's.
 */
void hy_deadlock_prepare(void);
void hy_deadlock_start(const hy_deadlock_job_t *running);
void hy_deadlock_stop(void);

/* Ends the job if `pe` is on this host, and has exited without finalizing. */
void hy_deadlock_reject_if_exited(const char *call, int pe);

#endif
