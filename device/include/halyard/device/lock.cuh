/* Ticket locks in kernels. They are the CPU's, so the two exclude each other. */
#ifndef HALYARD_DEVICE_LOCK_CUH
#define HALYARD_DEVICE_LOCK_CUH

#include <halyard/device/access.cuh>

namespace halyard
{

struct lock {
    const char *call;
    uint32_t *counters;

    HALYARD_METHOD lock(const char *routine, long *variable)
        : call(routine), counters((uint32_t *)variable)
    {
        check_local(call, HALYARD_BAD_WORD, variable, sizeof *variable);
    }

    HALYARD_METHOD uint32_t on(int counter, halyard_atomic_t op, uint32_t operand = 0,
                               uint32_t compare = 0) const
    {
        return atomic_word(call, op, &counters[counter], operand, compare, HALYARD_LOCK_HOME);
    }

    HALYARD_METHOD uint32_t serving() const
    {
        return on(HALYARD_LOCK_SERVING, HALYARD_ATOMIC_FETCH);
    }
};

HALYARD_DEVICE void set_lock(const char *call, long *variable)
{
    const lock counters(call, variable);
    const uint32_t ticket = counters.on(HALYARD_LOCK_NEXT, HALYARD_ATOMIC_ADD, 1);
    uint32_t seen;

#pragma unroll 1
    for (poll_counter wait; (seen = counters.serving()) != ticket;)
        wait.count_poll(call, (uint64_t)variable, SHMEM_CMP_EQ, ticket, seen);
}

HALYARD_DEVICE bool try_lock(const char *call, long *variable)
{
    const lock counters(call, variable);
    const uint32_t serving = counters.serving();

    return counters.on(HALYARD_LOCK_NEXT, HALYARD_ATOMIC_COMPARE_SWAP, serving + 1, serving) ==
           serving;
}

HALYARD_DEVICE void clear_lock(const char *call, long *variable)
{
    const lock counters(call, variable);
    const uint32_t serving = counters.serving();

    if (counters.on(HALYARD_LOCK_NEXT, HALYARD_ATOMIC_FETCH) == serving)
        fail(call, HALYARD_BAD_UNLOCK, (uint64_t)variable, 0, 0);
    quiet();
    counters.on(HALYARD_LOCK_SERVING, HALYARD_ATOMIC_SET, serving + 1);
}

} // namespace halyard

#endif
