/* Ticket locks in kernels. They are the CPU's, so the two exclude each other. */
#ifndef HALYARD_DEVICE_LOCK_CUH
#define HALYARD_DEVICE_LOCK_CUH

#include <halyard/device/wait.cuh>

namespace halyard
{

struct lock {
    uint64_t next, serving;

    HALYARD_METHOD lock(const char *call, long *variable)
    {
        const uint64_t home =
            reach(call, HALYARD_BAD_ATOMIC, variable, sizeof *variable, HALYARD_LOCK_HOME).address;

        next = home + HALYARD_LOCK_NEXT * sizeof(uint32_t);
        serving = home + HALYARD_LOCK_SERVING * sizeof(uint32_t);
    }

    HALYARD_DEVICE uint32_t read(uint64_t counter)
    {
        const uint32_t count = (uint32_t)look(counter, sizeof count);

        acquire_looks();
        return count;
    }
};

HALYARD_DEVICE void set_lock(const char *call, long *variable)
{
    const lock counters(call, variable);
    const uint32_t ticket = word_atomic(HALYARD_ATOMIC_ADD, counters.next, 1U, 0U, true);

    poll_until(call, counters.serving, SHMEM_CMP_EQ, ticket, sizeof ticket);
}

HALYARD_DEVICE bool try_lock(const char *call, long *variable)
{
    const lock counters(call, variable);
    const uint32_t serving = lock::read(counters.serving);

    return word_atomic(HALYARD_ATOMIC_COMPARE_SWAP, counters.next, serving + 1, serving, true) ==
           serving;
}

HALYARD_DEVICE void clear_lock(const char *call, long *variable)
{
    const lock counters(call, variable);
    const uint32_t serving = lock::read(counters.serving);

    if (lock::read(counters.next) == serving)
        fail(call, HALYARD_BAD_UNLOCK, (uint64_t)variable, 0, 0);
    memory_fence();
    store_relaxed(counters.serving, serving + 1, sizeof serving);
}

} // namespace halyard

#endif
