/*
 * Which status table this PE uses, and which PE status in it is its own.
 *
 * A PE starts with oshrun's table if it finds one, and otherwise with a private table of one PE. If
 * oshrun's is missing or does not suit the job, the host's PEs switch to a table that they share.
 */
#ifndef HY_DIAG_STATUS_H
#define HY_DIAG_STATUS_H

#include "diag/status_table.h"

/* The library's constructor calls this to map oshrun's table for the PMIx job, if there is one. */
void hy_status_find_launchers_table(const char *job, int pe);

/* Whether oshrun's table was found, and whether it suits a job in which this is `pe` of `npes`. */
bool hy_status_has_launchers_table(void);
bool hy_status_launchers_table_suits(int pe, int npes);

/* Call this at the start of each init. It fills in this PE's status. */
void hy_status_begin_init(int pe);

/*
 * Switches to the status of `rank` in `shared`, which is zeroed memory that the host's PEs map. If
 * `shared` is NULL, it switches back to the initial table.
 */
void hy_status_share(hy_status_table_t *shared, int count, int rank);

hy_status_table_t *hy_status_table(void);
hy_pe_status_t *hy_own_status(void);
void hy_status_set_phase(hy_phase_t phase);
bool hy_status_is_dump_requested(uint64_t now);

/* The current table's count of progress requests, and the value that this thread last saw. */
extern HY_HIDDEN atomic_uint *_Atomic hy_progress_requests;
extern HY_HIDDEN HY_THREAD_LOCAL unsigned hy_progress_requests_seen;

HY_INLINE unsigned hy_count_progress_requests(void)
{
    return atomic_load_explicit(atomic_load_explicit(&hy_progress_requests, memory_order_acquire),
                                memory_order_relaxed);
}

HY_INLINE bool hy_is_progress_requested(void)
{
    return hy_count_progress_requests() != hy_progress_requests_seen;
}

HY_INLINE void hy_take_progress_request(void)
{
    hy_progress_requests_seen = hy_count_progress_requests();
}

#endif
