#include "diag/abort_word.h"

bool hy_ending_word_change(hy_bulletin_t *bulletin, uint32_t from, uint32_t to)
{
    if (!atomic_compare_exchange_strong_explicit(&bulletin->ending, &from, to, memory_order_acq_rel,
                                                 memory_order_acquire))
        return false;
    /* Posting fails only if the count is at its limit, and then the thread wakes anyway. */
    for (int rank = 0; rank < hy_bulletin_count(bulletin) && to != HY_JOB_CLAIMED; rank++)
        (void)sem_post(&bulletin->pages[rank].ending_changed);
    return true;
}

void hy_ending_word_advance(hy_bulletin_t *bulletin, uint32_t to)
{
    if (hy_ending_word_change(bulletin, HY_JOB_RUNS, to))
        return;

    const uint32_t found = hy_ending_word(bulletin);
    if ((found & HY_JOB_EXITS) && (to & HY_JOB_ENDS))
        (void)hy_ending_word_change(bulletin, found, to); /* Else another has just done so. */
}

bool hy_page_owes_flush(const hy_page_t *page)
{
    const hy_phase_t phase = hy_page_phase(page);

    return hy_page_exit_step(page) == HY_EXIT_NOT_FLUSHED && phase != HY_PHASE_ABSENT &&
           phase != HY_PHASE_APART && phase != HY_PHASE_FINALIZED && phase != HY_PHASE_GONE;
}
