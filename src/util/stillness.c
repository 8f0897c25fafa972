#include "util/stillness.h"

#include "util/clock.h"
#include "util/system.h"

enum { MOST_MILLISECONDS = (1 << 14) - 1 };

bool hy_page_is_single_minded(const hy_page_t *page)
{
    return !atomic_load_explicit(&page->has_background, memory_order_relaxed) &&
           hy_process_count_threads(atomic_load_explicit(&page->pid, memory_order_relaxed)) ==
               1 + atomic_load_explicit(&page->library_threads, memory_order_relaxed);
}

hy_stillness_t hy_stillness_of(const hy_bulletin_t *bulletin)
{
    const hy_page_t *const end = bulletin->pages + hy_bulletin_count(bulletin);
    const uint64_t since = hy_nanoseconds() - HY_MEMO_LIFE_NS;
    uint64_t from = 0, to = UINT64_MAX;
    hy_stillness_t found = {0};

    for (const hy_page_t *page = bulletin->pages; page < end; page++) {
        hy_memo_t memos[HY_MEMOS_ON_A_PAGE];
        const int count = hy_page_read(page, since, memos);

        if (count == 0)
            return found;
        for (const hy_memo_t *memo = memos; memo < memos + count; memo++) {
            from = hy_max(from, hy_memo_blocks(memo) ? memo->began : UINT64_MAX);
            to = hy_min(to, memo->stamp);
        }
    }
    found.milliseconds =
        hy_min(hy_saturating_subtract(to, from) / HY_MILLISECOND, MOST_MILLISECONDS);
    for (const hy_page_t *page = bulletin->pages; page < end; page++) {
        if (found.milliseconds < HY_STILL_MS || hy_page_phase(page) != HY_PHASE_RUNNING)
            continue;
        found.has_waiter = true;
        found.is_doubtful = found.is_doubtful || !hy_page_is_single_minded(page);
    }
    return found;
}
