/*
 * From symmetric addresses to those of other PEs, and the other argument checks in kernels. A
 * failed check ends the job with a message from the host.
 */
#ifndef HALYARD_DEVICE_CHECK_CUH
#define HALYARD_DEVICE_CHECK_CUH

#include <halyard/device/report.cuh>

namespace halyard
{

struct target {
    uint64_t address;
    bool is_pinned;
};

/* A later fence at GPU scope would not order a write to pinned memory for a CPU, so this does. */
HALYARD_DEVICE void finish_writing(bool to_pinned)
{
    if (to_pinned && !halyard_state.system_scope)
        memory_fence(true);
}

HALYARD_DEVICE bool is_pe(int pe)
{
    return (uint32_t)pe < (uint32_t)halyard_state.n_pes;
}

/* With & for &&, here and below, because one branch costs less than several. */
HALYARD_DEVICE bool holds(const halyard_heap_t &heap, uint64_t grown, uint64_t address,
                          size_t bytes)
{
    return (bytes <= grown) & (address - heap.base <= grown - bytes);
}

/* These two may be wrong to say no, if the heap has grown since the kernel started. */
HALYARD_DEVICE bool is_known_range(uint64_t address, size_t bytes)
{
    return holds(halyard_state.gpu, halyard_state.gpu_bytes, address, bytes);
}

/* An aligned word that starts in a heap also ends in it. */
HALYARD_DEVICE bool is_known_word(uint64_t address, size_t size)
{
    return ((address & (size - 1)) == 0) &
           (address - halyard_state.gpu.base < halyard_state.gpu_bytes);
}

/* Of a symmetric address. */
HALYARD_DEVICE bool is_pinned(uint64_t address)
{
    return address - halyard_state.pinned.base < halyard_state.pinned.stride;
}

/* Returns 0 if there is no way. `kind` is the event that would then tell the host. */
HALYARD_DEVICE uint64_t find_way(halyard_event_t kind, uint64_t address, size_t bytes, int pe)
{
    const bool is_atomic = kind == HALYARD_BAD_ATOMIC, in_host = is_pinned(address);
    const halyard_heap_t &heap = in_host ? halyard_state.pinned : halyard_state.gpu;
    const halyard_ledger_t *ledger = halyard_state.ledger;

    if (!ledger || !is_pe(pe) || (kind != HALYARD_BAD_RANGE && (address & (bytes - 1)) != 0))
        return 0;

    const uint64_t grown = load_relaxed(
        (uint64_t)(in_host ? &ledger->pinned_bytes : &ledger->gpu_bytes), sizeof grown);
    const int link = in_host ? (int)HALYARD_LINK_MAPPED : halyard_state.links[pe];
    if (!holds(heap, grown, address, bytes) ||
        link < (is_atomic ? HALYARD_LINK_ATOMIC : HALYARD_LINK_MAPPED))
        return 0;
    return halyard_peer_address(&heap, address, pe);
}

/* An empty range may be anywhere. */
HALYARD_COLD uint64_t reach_slowly(const char *call, halyard_event_t kind, uint64_t address,
                                   size_t bytes, int pe)
{
    const uint64_t way = find_way(kind, address, bytes, pe);

    if (way == 0 && (bytes != 0 || !is_pe(pe)))
        fail(call, kind, address, bytes, pe);
    return way;
}

/* Where `pe` has a range, a word or the word of an atomic: `kind` says which. */
HALYARD_DEVICE target reach(const char *call, halyard_event_t kind, const void *symmetric,
                            size_t bytes, int pe)
{
    const uint64_t address = (uint64_t)symmetric;
    const uint32_t pes =
        kind == HALYARD_BAD_ATOMIC ? halyard_state.atomic_pes : halyard_state.mapped_pes;
    const bool is_known =
        kind == HALYARD_BAD_RANGE ? is_known_range(address, bytes) : is_known_word(address, bytes);

    if (HALYARD_UNLIKELY(!(is_known & ((uint32_t)pe < pes))))
        return {reach_slowly(call, kind, address, bytes, pe), is_pinned(address)};
    return {halyard_peer_address(&halyard_state.gpu, address, pe), false};
}

/* Checks a range of this PE's, and returns the distance from one PE's copy to the next's. */
HALYARD_DEVICE uint64_t checked_stride(const char *call, const void *symmetric, size_t bytes)
{
    if (HALYARD_UNLIKELY(!is_known_range((uint64_t)symmetric, bytes))) {
        reach_slowly(call, HALYARD_BAD_RANGE, (uint64_t)symmetric, bytes, halyard_state.my_pe);
        if (is_pinned((uint64_t)symmetric))
            return halyard_state.pinned.stride;
    }
    return halyard_state.gpu.stride;
}

HALYARD_DEVICE void check_own_word(const char *call, const void *word, size_t size)
{
    if (HALYARD_UNLIKELY(!is_known_word((uint64_t)word, size)))
        reach_slowly(call, HALYARD_BAD_WORD, (uint64_t)word, size, halyard_state.my_pe);
}

HALYARD_DEVICE void check_comparison(const char *call, int cmp)
{
    if (!halyard_is_comparison(cmp))
        fail(call, HALYARD_BAD_COMPARISON, 0, 0, cmp);
}

template <class Group>
HALYARD_DEVICE halyard_strides_t strides(const char *call, ptrdiff_t dst, ptrdiff_t sst,
                                         size_t bsize, size_t nblocks, size_t size)
{
    if (!halyard_are_strides(dst, sst, bsize, nblocks))
        fail(call, HALYARD_BAD_STRIDES, (uint64_t)dst, (uint64_t)sst, (int64_t)bsize);
    return halyard_strides(dst, sst, bsize, nblocks, size);
}

/* What shmem_ptr gives. */
HALYARD_DEVICE void *pointer_to(const void *symmetric, int pe)
{
    const uint64_t address = (uint64_t)symmetric;

    if (HALYARD_UNLIKELY(!(is_known_word(address, 1) & ((uint32_t)pe < halyard_state.mapped_pes))))
        return (void *)find_way(HALYARD_BAD_RANGE, address, 1, pe);
    return (void *)halyard_peer_address(&halyard_state.gpu, address, pe);
}

} // namespace halyard

#endif
