/* What a bulletin proves of whether its PEs will ever go on. */
#ifndef HY_DIAG_STALL_H
#define HY_DIAG_STALL_H

#include "diag/status_table.h"
#include "util/clock.h"

/* Waits that have overlapped for so long were not ended by anything that was under way before. */
enum { HY_STALL_MS = 250 };
#define HY_STALL_NS (HY_STALL_MS * HY_MILLISECOND)

/* It is empty unless `from` is before `to`. */
typedef struct {
    uint64_t from, to;
} hy_interval_t;

static inline hy_interval_t hy_interval_overlap(hy_interval_t one, hy_interval_t other)
{
    return (hy_interval_t){hy_max(one.from, other.from), hy_min(one.to, other.to)};
}

static inline uint64_t hy_interval_milliseconds(hy_interval_t interval)
{
    return hy_saturating_subtract(interval.to, interval.from) / HY_MILLISECOND;
}

/*
 * A PE is idle while nothing of its own could end a wait: its program has no other thread and no
 * launch, and all that it has sent has arrived. A PE that waits calls this after each such check,
 * from one thread at a time. The idle time starts anew unless the check `extends` it.
 */
void hy_pe_status_note_idle(hy_pe_status_t *page, bool extends);

/* The time for which the memo's wait has lasted while its PE was idle. */
hy_interval_t hy_pe_status_idle_wait(const hy_pe_status_t *page, const hy_wait_record_t *record);

/* It travels between hosts in 16 bits. */
typedef struct {
    uint16_t milliseconds : 15; /* For which all PEs have been idle and waiting together. */
    uint16_t has_waiter : 1;    /* Not all are in the job's last meeting. */
} hy_stall_t;

hy_stall_t hy_stall_measure(const hy_status_table_t *status_table);

#endif
