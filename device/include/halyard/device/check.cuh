/* Argument checks in kernels. A failed one ends the job with a message from the host. */
#ifndef HALYARD_DEVICE_CHECK_CUH
#define HALYARD_DEVICE_CHECK_CUH

#include <halyard/device/report.cuh>

namespace halyard
{

HALYARD_DEVICE bool is_pe(int pe)
{
    return (uint32_t)pe < (uint32_t)halyard_state.n_pes;
}

/* With & for &&, because one branch costs less than three. */
HALYARD_DEVICE bool is_target(const void *address, size_t bytes, int pe)
{
    const uint64_t offset = (uint64_t)address - halyard_state.heap;

    return is_pe(pe) & (bytes <= halyard_state.heap_bytes) &
           (offset <= halyard_state.heap_bytes - bytes);
}

/* The address of `pe`'s copy of a range of the GPU heap. An empty range may be anywhere. */
HALYARD_DEVICE uint64_t checked_target(const char *call, const void *address, size_t bytes, int pe)
{
    if (__builtin_expect(!is_target(address, bytes, pe), 0) && (bytes != 0 || !is_pe(pe)))
        fail(call, HALYARD_BAD_TARGET, (uint64_t)address, bytes, pe);
    return halyard_peer_address(&halyard_state, (uint64_t)address, pe);
}

HALYARD_DEVICE uint64_t checked_word(const char *call, const void *address, size_t size, int pe)
{
    if ((uint64_t)address % size != 0)
        fail(call, HALYARD_MISALIGNED, (uint64_t)address, size, 0);
    return checked_target(call, address, size, pe);
}

HALYARD_DEVICE void check_peer_atomics(const char *call, int pe)
{
    if (!halyard_state.peer_atomics && pe != halyard_state.my_pe)
        fail(call, HALYARD_NO_PEER_ATOMICS, 0, 0, pe);
}

/* Refuses SHMEM_CTX_INVALID and HALYARD_CPU_ONLY_CONTEXT. The rest number PEs as the job does. */
HALYARD_DEVICE void check_context(const char *call, shmem_ctx_t ctx)
{
    if ((int32_t)(uint64_t)ctx <= 0)
        fail(call, HALYARD_BAD_CONTEXT, (uint64_t)ctx, 0, 0);
}

HALYARD_DEVICE void check_team(const char *call, shmem_team_t team)
{
    if ((uint64_t)team - 1 >= HALYARD_PREDEFINED_TEAMS || halyard_state.n_pes == 0)
        fail(call, HALYARD_BAD_TEAM, (uint64_t)team, 0, 0);
}

} // namespace halyard

#endif
