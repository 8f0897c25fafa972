#include "diag/status_table.h"

#include "util/clock.h"

#include <string.h>

enum { WORDS = sizeof(hy_wait_record_t) / sizeof(uint64_t), MOST_TRIES = 1000 };

const hy_pe_status_t *hy_status_table_find(const hy_status_table_t *status_table, int pe)
{
    const hy_pe_status_t *pe_status = status_table->pes;

    for (int count = hy_status_table_count(status_table); count > 1; count -= count / 2)
        if (hy_pe_status_pe(pe_status + count / 2) <= pe)
            pe_status += count / 2;
    return hy_pe_status_pe(pe_status) == pe ? pe_status : NULL;
}

void hy_pe_status_init(hy_pe_status_t *pe_status, int pe, int pid)
{
    atomic_store_explicit(&pe_status->pe, pe, memory_order_relaxed);
    atomic_store_explicit(&pe_status->pid, pid, memory_order_relaxed);
}

void hy_pe_status_set_phase(hy_pe_status_t *pe_status, hy_phase_t phase)
{
    atomic_store_explicit(&pe_status->phase_began, hy_nanoseconds(), memory_order_relaxed);
    atomic_store_explicit(&pe_status->phase, phase, memory_order_release);
}

/*
 * Returns the version that it read, or 0 if the entry has no record from `since` on.
 *
 * The acquire loads of the words pair with the release stores in write_entry. A reader that sees a
 * word of a new record therefore sees the changed version too, and tries again.
 */
static uint64_t read_entry(const hy_wait_record_entry_t *entry, uint64_t since,
                           hy_wait_record_t *record)
{
    uint64_t words[WORDS];

    /* The tries are bounded, because a writer may have died in the middle of a record. */
    for (int try = 0; try < MOST_TRIES; try++) {
        const uint64_t version = atomic_load_explicit(&entry->version, memory_order_acquire);

        if (version == 0 || atomic_load_explicit(&entry->stamp, memory_order_relaxed) < since)
            return 0;
        for (int i = 0; i < WORDS; i++)
            words[i] = atomic_load_explicit(&entry->words[i], memory_order_acquire);
        if (version % 2 == 0 &&
            atomic_load_explicit(&entry->version, memory_order_relaxed) == version) {
            memcpy(record, words, sizeof *record);
            return version;
        }
    }
    return 0;
}

static bool write_entry(hy_wait_record_entry_t *entry, uint64_t version,
                        const hy_wait_record_t *record)
{
    uint64_t words[WORDS];

    if (version % 2 != 0 ||
        !atomic_compare_exchange_strong_explicit(&entry->version, &version, version + 1,
                                                 memory_order_acquire, memory_order_relaxed))
        return false;
    memcpy(words, record, sizeof words);
    for (int i = 0; i < WORDS; i++)
        atomic_store_explicit(&entry->words[i], words[i], memory_order_release);
    atomic_store_explicit(&entry->stamp, record->stamp, memory_order_relaxed);
    atomic_store_explicit(&entry->version, version + 2, memory_order_release);
    return true;
}

void hy_pe_status_write(hy_pe_status_t *pe_status, hy_wait_record_t *record)
{
    hy_wait_record_entry_t *const first =
        pe_status->records + (record->is_on_gpu ? HY_WAIT_RECORDS_OF_A_KIND : 0);
    const uint64_t since = hy_saturating_subtract(record->stamp, HY_WAIT_RECORD_LIFE_NS);
    hy_wait_record_t old;

    for (hy_wait_record_entry_t *entry = first; entry < first + HY_WAIT_RECORDS_OF_A_KIND;
         entry++) {
        const uint64_t version = read_entry(entry, since, &old);

        if (version == 0 || old.owner != record->owner)
            continue;
        record->began = record->began ? record->began : old.began;
        if (write_entry(entry, version, record))
            return;
    }
    record->began = record->began ? record->began : record->stamp;
    for (hy_wait_record_entry_t *entry = first; entry < first + HY_WAIT_RECORDS_OF_A_KIND;
         entry++) {
        const uint64_t version = atomic_load_explicit(&entry->version, memory_order_acquire);

        if (atomic_load_explicit(&entry->stamp, memory_order_relaxed) < since &&
            write_entry(entry, version, record))
            return;
    }
}

int hy_pe_status_read(const hy_pe_status_t *pe_status, uint64_t since,
                      hy_wait_record_t records[HY_WAIT_RECORDS_OF_A_PE])
{
    int count = 0;

    for (int i = 0; i < HY_WAIT_RECORDS_OF_A_PE; i++)
        count += read_entry(&pe_status->records[i], since, &records[count]) != 0;
    return count;
}

void hy_status_table_request_dump(hy_status_table_t *status_table, uint64_t nanoseconds)
{
    const uint64_t end = hy_nanoseconds() + nanoseconds;

    if (atomic_load_explicit(&status_table->dump_request_ends, memory_order_relaxed) < end)
        atomic_store_explicit(&status_table->dump_request_ends, end, memory_order_relaxed);
}
