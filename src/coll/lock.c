/*
 * Ticket locks. PE 0's copy of the variable holds two counters: the next ticket, and the one being
 * served. Tickets are drawn by one atomic and served in order, so the lock excludes and is fair.
 */
#include "coll/coll.h"

#include "core/access.h"
#include "core/check.h"
#include "util/wait.h"

enum { HOME = 0 };
enum { NEXT, SERVING };

_Static_assert(sizeof(long) == 2 * sizeof(uint32_t), "a lock must hold two counters");

HY_INLINE uint32_t on_counter(const char *call, halyard_atomic_t op, long *lock, int counter,
                              uint32_t operand, uint32_t compare)
{
    return (uint32_t)hy_atomic_word(call, op, (uint32_t *)lock + counter, sizeof(uint32_t), operand,
                                    compare, HOME);
}

HY_INLINE uint32_t read_counter(const char *call, long *lock, int counter)
{
    return on_counter(call, HALYARD_ATOMIC_FETCH, lock, counter, 0, 0);
}

/* The atomics would refuse a bad address too, but not by its name. */
HY_INLINE void check(const char *call, const long *lock)
{
    char *mapped;

    if (!hy_mapped_word(SHMEM_CTX_DEFAULT, lock, sizeof *lock, HOME, &mapped))
        hy_check_word(call, "lock", lock, sizeof *lock);
}

void hy_set_lock(const char *call, long *lock)
{
    check(call, lock);

    const uint32_t ticket = on_counter(call, HALYARD_ATOMIC_ADD, lock, NEXT, 1, 0);
    for (hy_wait_t wait = {0}; read_counter(call, lock, SERVING) != ticket;)
        hy_wait_step(&wait);
}

bool hy_try_lock(const char *call, long *lock)
{
    check(call, lock);

    const uint32_t serving = read_counter(call, lock, SERVING);
    if (on_counter(call, HALYARD_ATOMIC_COMPARE_SWAP, lock, NEXT, serving + 1, serving) == serving)
        return true;
    hy_wait_note_failed_test();
    return false;
}

/* Operations are complete when they return, so the store's release is all the quiet there is. */
void hy_clear_lock(const char *call, long *lock)
{
    check(call, lock);

    const uint32_t serving = read_counter(call, lock, SERVING), successor = serving + 1;
    if (HY_UNLIKELY(read_counter(call, lock, NEXT) == serving))
        hy_fatal(call, "nobody holds the lock at %p; take it with shmem_set_lock first",
                 (void *)lock);
    hy_atomic(call, SHMEM_CTX_DEFAULT, HALYARD_ATOMIC_SET, (uint32_t *)lock + SERVING,
              sizeof successor, &successor, &successor, NULL, HOME);
}
