#include "diag/status_table.h"

#include "util/clock.h"

#include <string.h>

enum { WORDS = sizeof(hy_memo_t) / sizeof(uint64_t), MOST_TRIES = 1000 };

const hy_page_t *hy_bulletin_page(const hy_bulletin_t *bulletin, int pe)
{
    const hy_page_t *page = bulletin->pages;

    for (int count = hy_bulletin_count(bulletin); count > 1; count -= count / 2)
        if (hy_page_pe(page + count / 2) <= pe)
            page += count / 2;
    return hy_page_pe(page) == pe ? page : NULL;
}

void hy_page_introduce(hy_page_t *page, int pe, int pid)
{
    atomic_store_explicit(&page->pe, pe, memory_order_relaxed);
    atomic_store_explicit(&page->pid, pid, memory_order_relaxed);
}

void hy_page_set_phase(hy_page_t *page, hy_phase_t phase)
{
    atomic_store_explicit(&page->phase_began, hy_nanoseconds(), memory_order_relaxed);
    atomic_store_explicit(&page->phase, phase, memory_order_release);
}

/* Returns the version that it read, or 0 if the slot has no memo from `since` on. */
static uint64_t read_slot(const hy_memo_slot_t *slot, uint64_t since, hy_memo_t *memo)
{
    uint64_t words[WORDS];

    /* Bounded, because a writer may have died. */
    for (int try = 0; try < MOST_TRIES; try++) {
        const uint64_t version = atomic_load_explicit(&slot->version, memory_order_acquire);

        if (version == 0 || atomic_load_explicit(&slot->stamp, memory_order_relaxed) < since)
            return 0;
        for (int i = 0; i < WORDS; i++)
            words[i] = atomic_load_explicit(&slot->words[i], memory_order_acquire);
        if (version % 2 == 0 &&
            atomic_load_explicit(&slot->version, memory_order_relaxed) == version) {
            memcpy(memo, words, sizeof *memo);
            return version;
        }
    }
    return 0;
}

static bool write_slot(hy_memo_slot_t *slot, uint64_t version, const hy_memo_t *memo)
{
    uint64_t words[WORDS];

    if (version % 2 != 0 ||
        !atomic_compare_exchange_strong_explicit(&slot->version, &version, version + 1,
                                                 memory_order_acquire, memory_order_relaxed))
        return false;
    memcpy(words, memo, sizeof words);
    for (int i = 0; i < WORDS; i++)
        atomic_store_explicit(&slot->words[i], words[i], memory_order_release);
    atomic_store_explicit(&slot->stamp, memo->stamp, memory_order_relaxed);
    atomic_store_explicit(&slot->version, version + 2, memory_order_release);
    return true;
}

void hy_page_write(hy_page_t *page, hy_memo_t *memo)
{
    hy_memo_slot_t *const first = page->memos + (memo->is_on_gpu ? HY_MEMOS_OF_A_KIND : 0);
    const uint64_t since = hy_saturating_subtract(memo->stamp, HY_MEMO_LIFE_NS);
    hy_memo_t old;

    for (hy_memo_slot_t *slot = first; slot < first + HY_MEMOS_OF_A_KIND; slot++) {
        const uint64_t version = read_slot(slot, since, &old);

        if (version == 0 || old.owner != memo->owner)
            continue;
        memo->began = memo->began ? memo->began : old.began;
        if (write_slot(slot, version, memo))
            return;
    }
    memo->began = memo->began ? memo->began : memo->stamp;
    for (hy_memo_slot_t *slot = first; slot < first + HY_MEMOS_OF_A_KIND; slot++) {
        const uint64_t version = atomic_load_explicit(&slot->version, memory_order_acquire);

        if (atomic_load_explicit(&slot->stamp, memory_order_relaxed) < since &&
            write_slot(slot, version, memo))
            return;
    }
}

int hy_page_read(const hy_page_t *page, uint64_t since, hy_memo_t memos[HY_MEMOS_ON_A_PAGE])
{
    int count = 0;

    for (int slot = 0; slot < HY_MEMOS_ON_A_PAGE; slot++)
        count += read_slot(&page->memos[slot], since, &memos[count]) != 0;
    return count;
}

void hy_bulletin_inquire(hy_bulletin_t *bulletin, uint64_t nanoseconds)
{
    const uint64_t end = hy_nanoseconds() + nanoseconds;

    if (atomic_load_explicit(&bulletin->inquiry_ends, memory_order_relaxed) < end)
        atomic_store_explicit(&bulletin->inquiry_ends, end, memory_order_relaxed);
}
