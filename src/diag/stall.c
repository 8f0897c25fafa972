#include "diag/stall.h"

enum { MOST_MILLISECONDS = (1 << 15) - 1 };

/* A reader that sees the new end also sees the new start, so it never joins two idle times. */
void hy_page_note_idle(hy_page_t *page, bool extends)
{
    const uint64_t now = hy_nanoseconds();

    if (!extends)
        atomic_store_explicit(&page->idle_from, now, memory_order_relaxed);
    atomic_store_explicit(&page->idle_to, now, memory_order_release);
}

hy_interval_t hy_page_idle_wait(const hy_page_t *page, const hy_memo_t *memo)
{
    const uint64_t to = atomic_load_explicit(&page->idle_to, memory_order_acquire);
    const uint64_t from = atomic_load_explicit(&page->idle_from, memory_order_relaxed);

    return hy_interval_overlap(
        (hy_interval_t){from, to},
        (hy_interval_t){hy_memo_blocks(memo) ? memo->began : UINT64_MAX, memo->stamp});
}

hy_stillness_t hy_stillness_of(const hy_bulletin_t *bulletin)
{
    const hy_page_t *const end = bulletin->pages + hy_bulletin_count(bulletin);
    const uint64_t since = hy_nanoseconds() - HY_MEMO_LIFE_NS;
    hy_interval_t still = {0, UINT64_MAX};
    bool has_waiter = false;

    for (const hy_page_t *page = bulletin->pages; page < end; page++) {
        hy_memo_t memos[HY_MEMOS_ON_A_PAGE];

        has_waiter |= hy_page_phase(page) == HY_PHASE_RUNNING;

        const int count = hy_page_read(page, since, memos);
        for (const hy_memo_t *memo = memos; memo < memos + count; memo++) {
            /* Nothing tells of a kernel that still computes, and will then write the word. */
            if (memo->kind == HY_MEMO_WORD && hy_page_gpu(page) != HY_GPU_ABSENT)
                return (hy_stillness_t){0};
            still = hy_interval_overlap(still, hy_page_idle_wait(page, memo));
        }
        if (count == 0 || still.to < since)
            return (hy_stillness_t){0};
    }
    return (hy_stillness_t){hy_min(hy_interval_milliseconds(still), MOST_MILLISECONDS), has_waiter};
}
