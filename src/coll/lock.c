/*
 * Ticket locks. PE 0's copy of the variable holds two counters: the next ticket, and the one being
 * served. Tickets are drawn by one atomic and served in order, so the lock excludes and is fair.
 */
#include "coll/lock.h"

#include "diag/wait_record.h"
#include "rma/access.h"
#include "rma/check.h"

#include <stdio.h>

_Static_assert(sizeof(long) == 2 * sizeof(uint32_t), "a lock must hold two counters");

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

void hy_set_lock(const char *call, long *variable)
{
    const lock_t lock = find(call, variable);
    const uint32_t ticket = on_counter(lock, HALYARD_ATOMIC_ADD, HALYARD_LOCK_NEXT, 1, 0);
    uint32_t serving;

    for (hy_wait_t wait = {0};
         HY_UNLIKELY((serving = read_counter(lock, HALYARD_LOCK_SERVING)) != ticket);)
        if (hy_wait_step(&wait))
            record_wait(&wait, call, variable, ticket, serving);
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
    const uint32_t serving = read_counter(lock, HALYARD_LOCK_SERVING);

    if (HY_UNLIKELY(read_counter(lock, HALYARD_LOCK_NEXT) == serving))
        hy_reject_unlock(call, variable);
    /* Unlike a barrier, it must not keep the next holder waiting for other contexts' transfers. */
    if (HY_UNLIKELY(hy_job.spans_nodes))
        hy_quiet(call, SHMEM_CTX_DEFAULT);
    else
        hy_local_flush(call);
    on_counter(lock, HALYARD_ATOMIC_SET, HALYARD_LOCK_SERVING, serving + 1, 0);
}
