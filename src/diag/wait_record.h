/*
 * This PE's page of the bulletin. A wait loop says what it waits for whenever it is told to:
 *
 *     if (hy_wait_step(&wait))
 *         hy_record_wait(&wait, HY_WAIT_WORD, call, "...");
 */
#ifndef HY_DIAG_WAIT_RECORD_H
#define HY_DIAG_WAIT_RECORD_H

#include "diag/status.h"
#include "diag/wait.h"

/* Unless it is NULL, `judge` sees each memo that blocks. It may end the job. */
typedef void hy_wait_checker_t(const hy_wait_record_t *record, int awaited_pe);
void hy_wait_record_set_checker(hy_wait_checker_t *judge);

/*
 * A memo of this thread's. A test and the GPU have no `wait`. The first step of a wait gets a memo
 * of progress, whatever the `kind`.
 */
hy_wait_record_t hy_wait_record_make(const hy_wait_t *wait, hy_wait_kind_t kind, const char *call);

/* `awaited_pe` is one of the party that has not come, or -1. */
void hy_wait_record_post(hy_wait_record_t *record, int awaited_pe);

HY_COLD void hy_record_wait(const hy_wait_t *wait, hy_wait_kind_t kind, const char *call,
                            const char *format, ...) HY_PRINTF(4);
HY_COLD void hy_record_collective_wait(const hy_wait_t *wait, const char *call,
                                       const hy_wait_group_t *wait_group, int awaited_pe);
HY_COLD void hy_answer_progress_request(const char *call);

/* For a call that waits for other PEs, but may never take a step of the wait loop. */
HY_INLINE void hy_record_progress(const char *call)
{
    if (HY_UNLIKELY(hy_is_progress_requested()))
        hy_answer_progress_request(call);
}

#endif
