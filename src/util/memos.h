/*
 * This PE's page of the bulletin. A wait loop says what it waits for whenever it is told to:
 *
 *     if (hy_wait_step(&wait))
 *         hy_memo_wait(&wait, HY_MEMO_WORD, call, "...");
 */
#ifndef HY_UTIL_MEMOS_H
#define HY_UTIL_MEMOS_H

#include "util/bulletin.h"
#include "util/wait.h"

/* In the library's constructor: finds oshrun's bulletin, if there is one for this PMIx job. */
void hy_memos_find_launchers(const char *job, int pe);

/* Whether there is, and whether it also suits a job in which this is `pe` of `npes`. */
bool hy_memos_have_launchers(void);
bool hy_memos_launchers_suits(int pe, int npes);

/* At the start of an init, and at its end. The threads that started in between are not the
 * program's. */
void hy_memos_begin_start(int pe);
void hy_memos_end_start(void);

/* It takes system calls, and is false if there is no telling. */
bool hy_memos_program_has_one_thread(void);

/* Moves to the page of `rank` in zeroed memory that the host's PEs map, or back if that is NULL. */
void hy_memos_share(hy_bulletin_t *shared, int count, int rank);

hy_bulletin_t *hy_memos_bulletin(void);
hy_page_t *hy_memos_page(void);
void hy_memos_set_phase(hy_phase_t phase);
bool hy_memos_are_asked_for(uint64_t now);

/* Unless it is NULL, `judge` sees each memo that blocks. It may end the job. */
typedef void hy_memo_judge_t(const hy_memo_t *memo, int awaited_pe);
void hy_memos_set_judge(hy_memo_judge_t *judge);

/*
 * A memo of this thread's. A test and the GPU have no `wait`. The first step of a wait gets a memo
 * of progress, whatever the `kind`.
 */
hy_memo_t hy_memo_of(const hy_wait_t *wait, hy_memo_kind_t kind, const char *call);

/* `awaited_pe` is one of the party that has not come, or -1. */
void hy_memo_post(hy_memo_t *memo, int awaited_pe);

HY_COLD void hy_memo_wait(const hy_wait_t *wait, hy_memo_kind_t kind, const char *call,
                          const char *format, ...) HY_PRINTF(4);
HY_COLD void hy_memo_meeting(const hy_wait_t *wait, const char *call, const hy_party_t *party,
                             int awaited_pe);
HY_COLD void hy_memo_answer_progress_request(const char *call);

/* For a call that waits for other PEs, but may never take a step of the wait loop. */
HY_INLINE void hy_memo_progress(const char *call)
{
    if (HY_UNLIKELY(hy_is_progress_requested()))
        hy_memo_answer_progress_request(call);
}

#endif
