#include "diag/stall.h"

enum { MOST_MILLISECONDS = (1 << 15) - 1 };

/*
 * The release store of `idle_to` pairs with the acquire load in hy_pe_status_idle_wait. A reader
 * that sees the new end therefore sees the new start, and never joins two idle intervals.
 */
void hy_pe_status_mark_idle(hy_pe_status_t *pe_status, bool extends)
{
    const uint64_t now = hy_nanoseconds();

    if (!extends)
        atomic_store_explicit(&pe_status->idle_from, now, memory_order_relaxed);
    atomic_store_explicit(&pe_status->idle_to, now, memory_order_release);
}

hy_interval_t hy_pe_status_idle_wait(const hy_pe_status_t *pe_status,
                                     const hy_wait_record_t *record)
{
    const uint64_t to = atomic_load_explicit(&pe_status->idle_to, memory_order_acquire);
    const uint64_t from = atomic_load_explicit(&pe_status->idle_from, memory_order_relaxed);

    return hy_interval_overlap(
        (hy_interval_t){from, to},
        (hy_interval_t){hy_wait_record_blocks(record) ? record->began : UINT64_MAX, record->stamp});
}

hy_stall_t hy_stall_measure(const hy_status_table_t *status_table)
{
    const hy_pe_status_t *const end = status_table->pes + hy_status_table_count(status_table);
    const uint64_t since = hy_nanoseconds() - HY_WAIT_RECORD_LIFE_NS;
    hy_interval_t stalled = {0, UINT64_MAX};
    bool has_waiter = false;

    for (const hy_pe_status_t *pe_status = status_table->pes; pe_status < end; pe_status++) {
        hy_wait_record_t records[HY_WAIT_RECORDS_OF_A_PE];

        has_waiter |= hy_pe_status_phase(pe_status) == HY_PHASE_RUNNING;

        const int count = hy_pe_status_read(pe_status, since, records);
        for (const hy_wait_record_t *record = records; record < records + count; record++) {
            /* A kernel that still computes leaves no record, and may yet write the word. */
            if (record->kind == HY_WAIT_WORD && hy_pe_status_gpu(pe_status) != HY_GPU_ABSENT)
                return (hy_stall_t){0};
            stalled = hy_interval_overlap(stalled, hy_pe_status_idle_wait(pe_status, record));
        }
        if (count == 0 || stalled.to < since)
            return (hy_stall_t){0};
    }
    return (hy_stall_t){hy_min(hy_interval_milliseconds(stalled), MOST_MILLISECONDS), has_waiter};
}
