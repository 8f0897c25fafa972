/*
 * Ticket locks. PE 0's copy of the variable holds two counters: the next ticket, and the one being
 * served. Tickets are drawn by one atomic and served in order, so the lock excludes and is fair.
 *
 * A CPU on another node than PE 0 does not poll those counters. It leaves its PE in a directory,
 * which the other PEs' copies of the variable form. The holder before it looks there, and notifies
 * it in its own copy. So a hand-over takes a fixed number of messages. A kernel notifies nobody,
 * and threads can overwrite each other's entries, so a waiter also reads the counter at long
 * intervals.
 */
#include "coll/lock.h"

#include "diag/wait_record.h"
#include "rma/access.h"
#include "rma/check.h"
#include "util/clock.h"

#include <stdio.h>

_Static_assert(sizeof(long) == 2 * sizeof(uint32_t), "a lock must hold two counters");

/* The two words of any copy but PE 0's. An entry has the low bits of a ticket above a PE. */
enum { DIRECTORY_ENTRY, NOTIFICATION };
enum { PE_BITS = 20 };
#define PE_MASK ((1U << PE_BITS) - 1)

/* A waiter reads the counter after this long for each ticket before its own. */
#define READ_INTERVAL_NS (2 * HY_MILLISECOND)

typedef struct {
    const char *call;
    uint32_t *counters; /* Symmetric, or mapped if `is_mapped`. */
    bool is_mapped;
} lock_t;

HY_INLINE lock_t find(const char *call, long *variable)
{
    char *mapped;

    if (hy_mapped_word(SHMEM_CTX_DEFAULT, variable, sizeof *variable, HALYARD_LOCK_HOME, &mapped))
        return (lock_t){call, (uint32_t *)mapped, true};
    hy_check_word(call, "lock", variable, sizeof *variable);
    return (lock_t){call, (uint32_t *)variable, false};
}

/* Returns the old value, except for a set. */
HY_INLINE uint32_t on_counter(lock_t lock, halyard_atomic_t op, int counter, uint32_t operand,
                              uint32_t compare)
{
    uint32_t *word = &lock.counters[counter];

    if (HY_LIKELY(lock.is_mapped))
        return (uint32_t)hy_atomic_32(op, (_Atomic uint32_t *)word, operand, compare, false);
    return (uint32_t)hy_atomic_word(lock.call, op, word, sizeof *word, operand, compare,
                                    HALYARD_LOCK_HOME);
}

HY_INLINE uint32_t read_counter(lock_t lock, int counter)
{
    return on_counter(lock, HALYARD_ATOMIC_FETCH, counter, 0, 0);
}

HY_COLD static void record_wait(const hy_wait_t *wait, const char *call, const long *variable,
                                uint32_t ticket, uint32_t serving)
{
    hy_wait_record_t record = hy_wait_record_make(wait, wait ? HY_WAIT_WORD : HY_WAIT_TEST, call);

    snprintf(record.what, sizeof record.what, "the lock at %.40s",
             hy_region_name_address(variable).text);
    snprintf(record.detail, sizeof record.detail, "%p, ticket %u, while %u holds it",
             (void *)variable, ticket, serving);
    hy_wait_record_post(&record, -1);
}

static uint32_t on_copy(const char *call, long *variable, halyard_atomic_t op, int word,
                        uint32_t operand, int pe)
{
    return (uint32_t)hy_atomic_word(call, op, (uint32_t *)variable + word, sizeof operand, operand,
                                    0, pe);
}

static int directory_of(uint32_t ticket)
{
    return 1 + (int)(ticket % (uint32_t)(hy_job.npes - 1));
}

/* It is never 0, which is no notification. */
static uint32_t notification_of(uint32_t ticket)
{
    return ticket | 1U << 31;
}

/* Either this finds the counter raised, or the holder that raises it finds the entry. */
static void await_notification(lock_t lock, long *variable, uint32_t ticket)
{
    const char *call = lock.call;
    uint32_t serving = 0;
    uint64_t read_at = 0;

    on_copy(call, variable, HALYARD_ATOMIC_SET, NOTIFICATION, 0, hy_job.pe);
    on_copy(call, variable, HALYARD_ATOMIC_SET, DIRECTORY_ENTRY,
            ticket << PE_BITS | ((uint32_t)hy_job.pe & PE_MASK), directory_of(ticket));
    for (hy_wait_t wait = {0}; on_copy(call, variable, HALYARD_ATOMIC_FETCH, NOTIFICATION, 0,
                                       hy_job.pe) != notification_of(ticket);) {
        if (hy_nanoseconds() >= read_at) {
            if ((serving = read_counter(lock, HALYARD_LOCK_SERVING)) == ticket)
                return;
            read_at = hy_nanoseconds() + (ticket - serving) * READ_INTERVAL_NS;
        }
        if (hy_wait_step(&wait))
            record_wait(&wait, call, variable, ticket, serving);
    }
}

static void notify(const char *call, long *variable, uint32_t ticket)
{
    const uint32_t entry =
        on_copy(call, variable, HALYARD_ATOMIC_FETCH, DIRECTORY_ENTRY, 0, directory_of(ticket));
    const uint32_t notification = notification_of(ticket), pe = entry & PE_MASK;

    if (entry - pe == ticket << PE_BITS && pe > 0 && pe < (uint32_t)hy_job.npes)
        hy_atomic(call, SHMEM_CTX_DEFAULT, HALYARD_ATOMIC_SET, (uint32_t *)variable + NOTIFICATION,
                  sizeof notification, &notification, &notification, NULL, (int)pe);
}

/* One round trip raises the counter and then finds out who has drawn a ticket by then. */
static void hand_over(const char *call, long *variable)
{
    uint32_t *counters = (uint32_t *)variable, held = 0;
    const uint32_t one = 1;

    /* Unlike a barrier, it must not keep the next holder waiting for other contexts' transfers. */
    hy_quiet(call, SHMEM_CTX_DEFAULT);
    hy_atomic_nbi(call, SHMEM_CTX_DEFAULT, HALYARD_ATOMIC_ADD, &counters[HALYARD_LOCK_SERVING],
                  sizeof one, &one, &one, &held, HALYARD_LOCK_HOME);
    hy_fence(call, SHMEM_CTX_DEFAULT);

    const uint32_t next =
        on_copy(call, variable, HALYARD_ATOMIC_FETCH, HALYARD_LOCK_NEXT, 0, HALYARD_LOCK_HOME);
    hy_quiet(call, SHMEM_CTX_DEFAULT);
    if (HY_UNLIKELY(next == held))
        hy_reject_unlock(call, variable);
    if (next != held + 1)
        notify(call, variable, held + 1);
}

void hy_set_lock(const char *call, long *variable)
{
    const lock_t lock = find(call, variable);
    const uint32_t ticket = on_counter(lock, HALYARD_ATOMIC_ADD, HALYARD_LOCK_NEXT, 1, 0);
    uint32_t serving;

    for (hy_wait_t wait = {0};
         HY_UNLIKELY((serving = read_counter(lock, HALYARD_LOCK_SERVING)) != ticket);) {
        if (hy_node_rank(HALYARD_LOCK_HOME) < 0) {
            await_notification(lock, variable, ticket);
            return;
        }
        if (hy_wait_step(&wait))
            record_wait(&wait, call, variable, ticket, serving);
    }
}

bool hy_test_lock(const char *call, long *variable)
{
    const lock_t lock = find(call, variable);
    const uint32_t serving = read_counter(lock, HALYARD_LOCK_SERVING);
    const uint32_t next =
        on_counter(lock, HALYARD_ATOMIC_COMPARE_SWAP, HALYARD_LOCK_NEXT, serving + 1, serving);

    if (next == serving)
        return true;
    if (hy_wait_after_failed_test())
        record_wait(NULL, call, variable, next, serving);
    return false;
}

void hy_clear_lock(const char *call, long *variable)
{
    const lock_t lock = find(call, variable);

    if (HY_UNLIKELY(hy_job.spans_nodes)) {
        hand_over(call, variable);
        return;
    }

    const uint32_t serving = read_counter(lock, HALYARD_LOCK_SERVING);
    if (HY_UNLIKELY(read_counter(lock, HALYARD_LOCK_NEXT) == serving))
        hy_reject_unlock(call, variable);
    hy_local_flush(call);
    on_counter(lock, HALYARD_ATOMIC_SET, HALYARD_LOCK_SERVING, serving + 1, 0);
}
