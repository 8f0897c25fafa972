#include "diag/stall.h"

enum { MOST_MILLISECONDS = (1 << 15) - 1 };

/* A reader that sees the new end also sees the new start, so it never joins two idle times. */
void hy_pe_status_note_idle(hy_pe_status_t *page, bool extends)
{
    const uint64_t now = hy_nanoseconds();

    if (!extends)
        atomic_store_explicit(&page->idle_from, now, memory_order_relaxed);
    atomic_store_explicit(&page->idle_to, now, memory_order_release);
}

hy_interval_t hy_pe_status_idle_wait(const hy_pe_status_t *page, const hy_wait_record_t *record)
{
    const uint64_t to = atomic_load_explicit(&page->idle_to, memory_order_acquire);
    const uint64_t from = atomic_load_explicit(&page->idle_from, memory_order_relaxed);

    return hy_interval_overlap(
        (hy_interval_t){from, to},
        (hy_interval_t){hy_wait_record_blocks(record) ? record->began : UINT64_MAX, record->stamp});
}

hy_stall_t hy_stall_measure(const hy_status_table_t *status_table)
{
    const hy_pe_status_t *const end = status_table->pages + hy_status_table_count(status_table);
    const uint64_t since = hy_nanoseconds() - HY_WAIT_RECORD_LIFE_NS;
    hy_interval_t still = {0, UINT64_MAX};
    bool has_waiter = false;

    for (const hy_pe_status_t *page = status_table->pages; page < end; page++) {
        hy_wait_record_t records[HY_WAIT_RECORDS_OF_A_PE];

        has_waiter |= hy_pe_status_phase(page) == HY_PHASE_RUNNING;

        const int count = hy_pe_status_read(page, since, records);
        for (const hy_wait_record_t *record = records; record < records + count; record++) {
            /* Nothing tells of a kernel that still computes, and will then write the word. */
            if (record->kind == HY_WAIT_WORD && hy_pe_status_gpu(page) != HY_GPU_ABSENT)
                return (hy_stall_t){0};
            still = hy_interval_overlap(still, hy_pe_status_idle_wait(page, record));
        }
        if (count == 0 || still.to < since)
            return (hy_stall_t){0};
    }
    return (hy_stall_t){hy_min(hy_interval_milliseconds(still), MOST_MILLISECONDS), has_waiter};
}
