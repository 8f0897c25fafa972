#include "diag/abort_word.h"

bool hy_abort_word_change(hy_status_table_t *status_table, uint32_t from, uint32_t to)
{
    if (!atomic_compare_exchange_strong_explicit(&status_table->abort_word, &from, to,
                                                 memory_order_acq_rel, memory_order_acquire))
        return false;
    /* A post fails only if the semaphore is at its limit, and then the watcher wakes anyway. */
    for (int rank = 0; rank < hy_status_table_count(status_table) && to != HY_JOB_CLAIMED; rank++)
        (void)sem_post(&status_table->pes[rank].abort_word_changed);
    return true;
}

void hy_abort_word_advance(hy_status_table_t *status_table, uint32_t to)
{
    if (hy_abort_word_change(status_table, HY_JOB_RUNS, to))
        return;

    const uint32_t found = hy_abort_word(status_table);
    if ((found & HY_JOB_EXITS) && (to & HY_JOB_ENDS))
        (void)hy_abort_word_change(status_table, found, to); /* It fails if another PE won. */
}

bool hy_pe_status_owes_flush(const hy_pe_status_t *pe_status)
{
    const hy_phase_t phase = hy_pe_status_phase(pe_status);

    return hy_pe_status_exit_step(pe_status) == HY_EXIT_NOT_FLUSHED && phase != HY_PHASE_ABSENT &&
           phase != HY_PHASE_OTHER_TABLE && phase != HY_PHASE_FINALIZED && phase != HY_PHASE_GONE;
}
