/*
 * Stalls: times in which all PEs of a status table both wait and are idle. A long enough stall
 * proves that none of them can end another's wait.
 */
#ifndef HY_DIAG_STALL_H
#define HY_DIAG_STALL_H

#include "diag/status_table.h"
#include "util/clock.h"

/* Once waits have overlapped for this long, no operation from before can still end them. */
enum { HY_STALL_MS = 250 };
#define HY_STALL_NS (HY_STALL_MS * HY_MILLISECOND)

/* An interval of time. It is empty unless `from` is before `to`. */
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
 * graph launch under way, and all that it has sent has arrived. A waiting PE calls this after each
 * check that finds it idle, from one thread at a time. The idle interval starts anew unless the
 * check `extends` it.
 */
void hy_pe_status_mark_idle(hy_pe_status_t *pe_status, bool extends);

/* The interval in which the wait of `record` has lasted while its PE was idle. */
hy_interval_t hy_pe_status_idle_wait(const hy_pe_status_t *pe_status,
                                     const hy_wait_record_t *record);

/* A host's stall. It is sent to other hosts in 16 bits. */
typedef struct {
    uint16_t milliseconds : 15; /* How long all PEs have been idle and waiting at once. */
    uint16_t has_waiter : 1;    /* Some PE is not in the finalize barrier. */
} hy_stall_t;

hy_stall_t hy_stall_measure(const hy_status_table_t *status_table);

#endif
