#include "diag/wait_record.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>

static hy_memo_judge_t *_Atomic judge;

void hy_memos_set_judge(hy_memo_judge_t *new_judge)
{
    atomic_store_explicit(&judge, new_judge, memory_order_release);
}

hy_memo_t hy_memo_of(const hy_wait_t *wait, hy_memo_kind_t kind, const char *call)
{
    if (wait && wait->began == 0) {
        kind = HY_MEMO_PROGRESS;
        wait = NULL;
    }

    hy_memo_t memo = {.owner = (uint64_t)pthread_self(),
                      .began = wait ? wait->began : 0,
                      .stamp = wait ? wait->noted_at : hy_nanoseconds(),
                      .kind = kind};

    snprintf(memo.call, sizeof memo.call, "%s", call);
    return memo;
}

void hy_memo_post(hy_memo_t *memo, int awaited_pe)
{
    hy_memo_judge_t *const current = atomic_load_explicit(&judge, memory_order_acquire);

    if (memo->kind == HY_MEMO_PROGRESS) {
        memo->party = (hy_party_t){0};
        memo->what[0] = memo->detail[0] = '\0';
    }
    hy_page_write(hy_memos_page(), memo);
    if (current && hy_memo_blocks(memo))
        current(memo, awaited_pe);
}

void hy_memo_wait(const hy_wait_t *wait, hy_memo_kind_t kind, const char *call, const char *format,
                  ...)
{
    /* Traffic is no sign of progress: it may be one look of a long wait, as for a remote lock. */
    if (kind == HY_MEMO_TRAFFIC && wait && wait->began == 0)
        return;

    hy_memo_t memo = hy_memo_of(wait, kind, call);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(memo.what, sizeof memo.what, format, arguments);
    va_end(arguments);
    hy_memo_post(&memo, -1);
}

void hy_memo_answer_progress_request(const char *call)
{
    hy_memo_t memo = hy_memo_of(NULL, HY_MEMO_PROGRESS, call);

    hy_take_progress_request();
    hy_memo_post(&memo, -1);
}

void hy_memo_meeting(const hy_wait_t *wait, const char *call, const hy_party_t *party,
                     int awaited_pe)
{
    hy_memo_t memo = hy_memo_of(wait, HY_MEMO_MEETING, call);

    memo.party = *party;
    hy_memo_post(&memo, awaited_pe);
}
