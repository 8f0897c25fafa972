/* The status table that this PE uses, and its own entry there. */
#ifndef HY_DIAG_STATUS_H
#define HY_DIAG_STATUS_H

#include "diag/status_table.h"

/* In the library's constructor: finds oshrun's bulletin, if there is one for this PMIx job. */
void hy_memos_find_launchers(const char *job, int pe);

/* Whether there is, and whether it also suits a job in which this is `pe` of `npes`. */
bool hy_memos_have_launchers(void);
bool hy_memos_launchers_suits(int pe, int npes);

/* At the start of each init. */
void hy_memos_begin_start(int pe);

/* Moves to the page of `rank` in zeroed memory that the host's PEs map, or back if that is NULL. */
void hy_memos_share(hy_bulletin_t *shared, int count, int rank);

hy_bulletin_t *hy_memos_bulletin(void);
hy_page_t *hy_memos_page(void);
void hy_memos_set_phase(hy_phase_t phase);
bool hy_memos_are_asked_for(uint64_t now);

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
