#include "diag/status_table.h"

#include "util/clock.h"

#include <string.h>

enum { WORDS = sizeof(hy_wait_record_t) / sizeof(uint64_t), MOST_TRIES = 1000 };

const hy_pe_status_t *hy_status_table_find(const hy_status_table_t *status_table, int pe)
{
    const hy_pe_status_t *page = status_table->pages;

    for (int count = hy_status_table_count(status_table); count > 1; count -= count / 2)
        if (hy_pe_status_pe(page + count / 2) <= pe)
            page += count / 2;
    return hy_pe_status_pe(page) == pe ? page : NULL;
}

void hy_pe_status_init(hy_pe_status_t *page, int pe, int pid)
{
    atomic_store_explicit(&page->pe, pe, memory_order_relaxed);
    atomic_store_explicit(&page->pid, pid, memory_order_relaxed);
}

void hy_pe_status_set_phase(hy_pe_status_t *page, hy_phase_t phase)
{
    atomic_store_explicit(&page->phase_began, hy_nanoseconds(), memory_order_relaxed);
    atomic_store_explicit(&page->phase, phase, memory_order_release);
}

/* Returns the version that it read, or 0 if the slot has no memo from `since` on. */
static uint64_t read_slot(const hy_wait_record_entry_t *slot, uint64_t since,
                          hy_wait_record_t *record)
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
            memcpy(record, words, sizeof *record);
            return version;
        }
    }
    return 0;
}

static bool write_slot(hy_wait_record_entry_t *slot, uint64_t version,
                       const hy_wait_record_t *record)
{
    uint64_t words[WORDS];

    if (version % 2 != 0 ||
        !atomic_compare_exchange_strong_explicit(&slot->version, &version, version + 1,
                                                 memory_order_acquire, memory_order_relaxed))
        return false;
    memcpy(words, record, sizeof words);
    for (int i = 0; i < WORDS; i++)
        atomic_store_explicit(&slot->words[i], words[i], memory_order_release);
    atomic_store_explicit(&slot->stamp, record->stamp, memory_order_relaxed);
    atomic_store_explicit(&slot->version, version + 2, memory_order_release);
    return true;
}

void hy_pe_status_write(hy_pe_status_t *page, hy_wait_record_t *record)
{
    hy_wait_record_entry_t *const first =
        page->records + (record->is_on_gpu ? HY_WAIT_RECORDS_OF_A_KIND : 0);
    const uint64_t since = hy_saturating_subtract(record->stamp, HY_WAIT_RECORD_LIFE_NS);
    hy_wait_record_t old;

    for (hy_wait_record_entry_t *slot = first; slot < first + HY_WAIT_RECORDS_OF_A_KIND; slot++) {
        const uint64_t version = read_slot(slot, since, &old);

        if (version == 0 || old.owner != record->owner)
            continue;
        record->began = record->began ? record->began : old.began;
        if (write_slot(slot, version, record))
            return;
    }
    record->began = record->began ? record->began : record->stamp;
    for (hy_wait_record_entry_t *slot = first; slot < first + HY_WAIT_RECORDS_OF_A_KIND; slot++) {
        const uint64_t version = atomic_load_explicit(&slot->version, memory_order_acquire);

        if (atomic_load_explicit(&slot->stamp, memory_order_relaxed) < since &&
            write_slot(slot, version, record))
            return;
    }
}

int hy_pe_status_read(const hy_pe_status_t *page, uint64_t since,
                      hy_wait_record_t records[HY_WAIT_RECORDS_OF_A_PE])
{
    int count = 0;

    for (int slot = 0; slot < HY_WAIT_RECORDS_OF_A_PE; slot++)
        count += read_slot(&page->records[slot], since, &records[count]) != 0;
    return count;
}

void hy_status_table_request_dump(hy_status_table_t *status_table, uint64_t nanoseconds)
{
    const uint64_t end = hy_nanoseconds() + nanoseconds;

    if (atomic_load_explicit(&status_table->inquiry_ends, memory_order_relaxed) < end)
        atomic_store_explicit(&status_table->inquiry_ends, end, memory_order_relaxed);
}
