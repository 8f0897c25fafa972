/*
 * Ticket locks. PE 0's copy of the variable holds two counters: the next ticket, and the one being
 * served. Tickets are drawn by one atomic and served in order, so the lock excludes and is fair.
 */
#include "coll/coll.h"

#include "core/access.h"
#include "core/check.h"
#include "util/wait.h"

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

void hy_set_lock(const char *call, long *variable)
{
    const lock_t lock = find(call, variable);
    const uint32_t ticket = on_counter(lock, HALYARD_ATOMIC_ADD, HALYARD_LOCK_NEXT, 1, 0);

    for (hy_wait_t wait = {0}; HY_UNLIKELY(read_counter(lock, HALYARD_LOCK_SERVING) != ticket);)
        hy_wait_step(&wait);
}

bool hy_try_lock(const char *call, long *variable)
{
    const lock_t lock = find(call, variable);
    const uint32_t serving = read_counter(lock, HALYARD_LOCK_SERVING);

    if (on_counter(lock, HALYARD_ATOMIC_COMPARE_SWAP, HALYARD_LOCK_NEXT, serving + 1, serving) ==
        serving)
        return true;
    hy_wait_note_failed_test();
    return false;
}

void hy_clear_lock(const char *call, long *variable)
{
    const lock_t lock = find(call, variable);
    const uint32_t serving = read_counter(lock, HALYARD_LOCK_SERVING);

    if (HY_UNLIKELY(read_counter(lock, HALYARD_LOCK_NEXT) == serving))
        hy_reject_unlock(call, variable);
    hy_quiet_before_release(call);
    on_counter(lock, HALYARD_ATOMIC_SET, HALYARD_LOCK_SERVING, serving + 1, 0);
}
