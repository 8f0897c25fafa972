/*
 * Resolves symmetric addresses to those of other PEs, and checks the other arguments of kernels. A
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
    bool by_proxy; /* Then the address is 0. */
};

/* A later fence at GPU scope would not order a write to pinned memory for a CPU, so this does. */
HALYARD_DEVICE void fence_pinned_writes(bool to_pinned)
{
    if (to_pinned && !halyard_state.system_scope)
        memory_fence(true);
}

HALYARD_DEVICE bool is_pe(int pe)
{
    return (uint32_t)pe < (uint32_t)halyard_state.n_pes;
}

/* This function and those below use & for &&, because one branch costs less than several. */
HALYARD_DEVICE bool heap_contains(const halyard_heap_t &heap, uint64_t grown, uint64_t address,
                                  size_t bytes)
{
    return (bytes <= grown) & (address - heap.base <= grown - bytes);
}

HALYARD_DEVICE uint32_t page_of(uint64_t address)
{
    return (uint32_t)(address >> HALYARD_PAGE_SHIFT);
}

/*
 * The fast check covers the GPU heap as it was when the kernel started. `kind` says what is
 * checked: a range, an aligned word, or the word of an atomic. A word costs few instructions,
 * because it ends in the page where it starts.
 */
HALYARD_DEVICE bool passes_fast_check(halyard_event_t kind, uint64_t address, size_t bytes,
                                      bool has_p2p)
{
    const uint32_t pages = has_p2p ? page_of(halyard_state.gpu_bytes) : 0;

    if (kind == HALYARD_BAD_RANGE)
        return has_p2p & heap_contains(halyard_state.gpu, halyard_state.gpu_bytes, address, bytes);
    return (((uint32_t)address & (bytes - 1)) == 0) &
           (page_of(address) - page_of(halyard_state.gpu.base) < pages);
}

/* PTX's shift gives 0 for any count beyond the word. */
HALYARD_DEVICE bool is_among(uint32_t ranks, int pe)
{
    asm("shr.u32 %0, %0, %1;"
        : "+r"(ranks)
        : "r"((uint32_t)pe - (uint32_t)halyard_state.node_start));
    return ranks & 1;
}

HALYARD_DEVICE bool is_mapped(int pe)
{
    return is_among(halyard_state.mapped_ranks, pe);
}

HALYARD_DEVICE bool takes_atomics(int pe)
{
    return is_among(halyard_state.atomic_ranks, pe);
}

HALYARD_DEVICE uint64_t peer_gpu_address(int pe, uint64_t address)
{
    uint64_t distance = halyard_peer_address(&halyard_state.gpu, 0, pe);

    /* This keeps the sum in one piece, so that the compiler can hoist it out of a loop. */
    asm("" : "+l"(distance));
    return address + distance;
}

/* `address` must be symmetric. */
HALYARD_DEVICE bool is_pinned(uint64_t address)
{
    return address - halyard_state.pinned.base < halyard_state.pinned.stride;
}

/* Returns -1 for a PE on another node. */
HALYARD_DEVICE int node_rank(int pe)
{
    return halyard_position_in(halyard_state.node_start, halyard_state.node_stride,
                               halyard_state.node_size, pe);
}

/* Returns the region that contains `address`, or NULL. */
HALYARD_DEVICE halyard_region_t *region_of(uint64_t address)
{
    halyard_region_t *regions = halyard_state.device_state->regions;

#pragma unroll 1
    for (halyard_region_t *region = regions; region < regions + HALYARD_REGIONS; region++)
        if (address - region->base < region->capacity)
            return region;
    return nullptr;
}

/* A region only grows, so the control block is asked only when the cached size is too small. */
HALYARD_DEVICE bool region_holds(halyard_region_t *region, uint64_t address, size_t bytes)
{
    const uint64_t offset = address - region->base;

    if (bytes > region->capacity - offset)
        return false;
    if (offset + bytes <= load_relaxed((uint64_t)&region->bytes, sizeof offset))
        return true;

    const uint64_t grown =
        load_relaxed((uint64_t)&halyard_state.control
                         ->region_bytes[region - halyard_state.device_state->regions],
                     sizeof grown);
    store_relaxed((uint64_t)&region->bytes, grown, sizeof grown);
    return offset + bytes <= grown;
}

/*
 * The host may change entries meanwhile, but not that of a block in use. The loop is written to
 * need few registers.
 */
HALYARD_DEVICE bool is_in_a_block(uint64_t address, size_t bytes)
{
#pragma unroll 1
    for (const halyard_block_t *block = halyard_state.device_state->blocks;; block++) {
        const uint64_t end = load_relaxed((uint64_t)&block->end, sizeof end);

        if (end == 0)
            return false;
        if (end >= address + bytes && load_relaxed((uint64_t)&block->start, sizeof end) <= address)
            return true;
    }
}

/* The results of try_resolve that are not addresses. */
enum : uint64_t { BY_PROXY = 0, UNRESOLVED = 1 };

/* `kind` says what is checked. It is the event that would report a failure to the host. */
HALYARD_DEVICE uint64_t try_resolve(halyard_event_t kind, uint64_t address, size_t bytes, int pe,
                                    bool writes, bool checks_blocks)
{
    const halyard_device_state_t *device_state = halyard_state.device_state;

    if (!device_state || !is_pe(pe) || (kind != HALYARD_BAD_RANGE && (address & (bytes - 1)) != 0))
        return UNRESOLVED;

    halyard_region_t *region = region_of(address);
    if (!region || (writes && region->is_read_only) || !region_holds(region, address, bytes) ||
        (checks_blocks && region < device_state->regions + HALYARD_HEAPS &&
         !is_in_a_block(address, bytes)))
        return UNRESOLVED;

    const int rank = node_rank(pe);
    if (halyard_gpu_access(region->type, rank, device_state->p2p_levels) <
        (kind == HALYARD_BAD_ATOMIC ? HALYARD_P2P_ATOMIC : HALYARD_P2P_MAPPED))
        return BY_PROXY;
    return halyard_peer_address(region->type == HALYARD_MEMORY_GPU ? &halyard_state.gpu
                                                                   : &halyard_state.pinned,
                                address, halyard_state.node_start + rank);
}

/* An empty range is legal at any address, so it alone can return UNRESOLVED. */
HALYARD_COLD uint64_t resolve_slow(const char *call, halyard_event_t kind, uint64_t address,
                                   size_t bytes, int pe, bool writes)
{
    const uint64_t resolved =
        try_resolve(kind, address, bytes, pe, writes, halyard_state.checks_blocks && bytes != 0);

    if (resolved == UNRESOLVED && (bytes != 0 || !is_pe(pe)))
        fail(call, kind, address, bytes, pe);
    return resolved;
}

/* Returns where `pe` has the range or the word. */
HALYARD_DEVICE target resolve(const char *call, halyard_event_t kind, const void *symmetric,
                              size_t bytes, int pe, bool writes = true)
{
    const uint64_t address = (uint64_t)symmetric, on_gpu = peer_gpu_address(pe, address);
    const bool has_p2p = kind == HALYARD_BAD_ATOMIC ? takes_atomics(pe) : is_mapped(pe);

    if (HALYARD_UNLIKELY(!passes_fast_check(kind, address, bytes, has_p2p))) {
        const uint64_t resolved = resolve_slow(call, kind, address, bytes, pe, writes);

        return {resolved, is_pinned(address), resolved == BY_PROXY && bytes > 0};
    }
    return {on_gpu, false, false};
}

/* Checks a symmetric operand on the calling PE, and returns whether the GPU can address it. */
HALYARD_DEVICE bool check_local(const char *call, halyard_event_t kind, const void *symmetric,
                                size_t bytes, bool writes = true)
{
    return !HALYARD_UNLIKELY(!passes_fast_check(kind, (uint64_t)symmetric, bytes, true)) ||
           resolve_slow(call, kind, (uint64_t)symmetric, bytes, halyard_state.my_pe, writes) !=
               BY_PROXY;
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

HALYARD_COLD uint64_t resolve_byte(uint64_t address, int pe)
{
    return try_resolve(HALYARD_BAD_RANGE, address, 1, pe, false, false);
}

/* What shmem_ptr gives. */
HALYARD_DEVICE void *pointer_to(const void *symmetric, int pe)
{
    const uint64_t address = (uint64_t)symmetric;

    if (HALYARD_UNLIKELY(!passes_fast_check(HALYARD_BAD_WORD, address, 1, is_mapped(pe)))) {
        const uint64_t resolved = resolve_byte(address, pe);

        return resolved == UNRESOLVED ? nullptr : (void *)resolved;
    }
    return (void *)peer_gpu_address(pe, address);
}

} // namespace halyard

#endif
