/* The status table that this PE uses, and its own entry there. */
#ifndef HY_DIAG_STATUS_H
#define HY_DIAG_STATUS_H

#include "diag/status_table.h"

/* In the library's constructor: finds oshrun's bulletin, if there is one for this PMIx job. */
void hy_status_find_launchers_table(const char *job, int pe);

/* Whether there is, and whether it also suits a job in which this is `pe` of `npes`. */
bool hy_status_has_launchers_table(void);
bool hy_status_launchers_table_suits(int pe, int npes);

/* At the start of each init. */
void hy_status_begin_init(int pe);

/* Moves to the page of `rank` in zeroed memory that the host's PEs map, or back if that is NULL. */
void hy_status_share(hy_status_table_t *shared, int count, int rank);

hy_status_table_t *hy_status_table(void);
hy_pe_status_t *hy_own_status(void);
void hy_status_set_phase(hy_phase_t phase);
bool hy_status_is_dump_requested(uint64_t now);

/* The bulletin's count, and what this thread last saw of it. */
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
