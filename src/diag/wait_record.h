/*
 * Posting wait records in this PE's status. A wait loop posts one whenever its step returns true:
 *
 *     if (hy_wait_step(&wait))
 *         hy_record_wait(&wait, HY_WAIT_WORD, call, "...");
 */
#ifndef HY_DIAG_WAIT_RECORD_H
#define HY_DIAG_WAIT_RECORD_H

#include "diag/status.h"
#include "diag/wait.h"

/* Unless it is NULL, `checker` sees each record of a blocking wait. It may end the job. */
typedef void hy_wait_checker_t(const hy_wait_record_t *record, int awaited_pe);
void hy_wait_record_set_checker(hy_wait_checker_t *checker);

/*
 * Makes a record that this thread or fiber owns. `wait` is NULL for a test and for a wait on the
 * GPU. The first step of a wait gets a record of progress, whatever the `kind`.
 */
hy_wait_record_t hy_wait_record_make(const hy_wait_t *wait, hy_wait_kind_t kind, const char *call);

/* `awaited_pe` is a member of the wait group that has not arrived, or -1. */
void hy_wait_record_post(hy_wait_record_t *record, int awaited_pe);

HY_COLD void hy_record_wait(const hy_wait_t *wait, hy_wait_kind_t kind, const char *call,
                            const char *format, ...) HY_PRINTF(4);

/* A wait group of size 0 gets no record, because its owner posts better ones. */
HY_COLD void hy_record_collective_wait(const hy_wait_t *wait, const char *call,
                                       const hy_wait_group_t *wait_group, int awaited_pe);
HY_COLD void hy_answer_progress_request(const char *call);

/* Responds to a progress request, in a call that depends on other PEs but may not have to wait. */
HY_INLINE void hy_record_progress(const char *call)
{
    if (HY_UNLIKELY(hy_count_progress_requests() != 0) && hy_wait_take_progress_request())
        hy_answer_progress_request(call);
}

#endif
