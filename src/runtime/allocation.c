#include "runtime/allocation.h"

#include "coll/barrier.h"
#include "gpu/gpu.h"
#include "memory/audit.h"
#include "memory/heap.h"
#include "rma/check.h"
#include "rma/route.h"
#include "runtime/budget.h"
#include "team/signature.h"
#include "team/sync.h"

/* So much freed memory is kept, lest a loop that allocates fault it in again and again. */
#define MOST_IDLE_BYTES (32 * HY_MIB)

/* Under HALYARD_CHECK, so much after a block belongs to none. */
enum { GUARD_BYTES = 256 };

/* Guards and freed blocks use capacity, which a heap of a set size may not have to spare. */
static bool is_guarded(shmemx_space_t space)
{
    return hy_settings.check &&
           (space != SHMEMX_SPACE_HOST || hy_settings.symmetric_size == HY_SIZE_UNSET);
}

static hy_signature_t allocation_signature(shmemx_space_t space, size_t bytes, size_t alignment)
{
    return hy_signature(HY_SYNC_ALLOCATE, space + HY_DETAIL_STEP * hy_log2(alignment), bytes);
}

static size_t take(const char *call, hy_heap_t *heap, size_t bytes, size_t alignment)
{
    if (alignment > heap->shape.alignment)
        return HY_NO_OFFSET;
    return hy_allocator_take(call, &heap->symmetric, bytes, alignment);
}

/* Collective. The GPU's driver refuses by itself what does not fit. */
static bool system_can_hold(const char *call, shmemx_space_t space, size_t more, size_t asked)
{
    return space == SHMEMX_SPACE_DEVICE || hy_budget_covers(more) ||
           hy_budget_measure(call, more, asked);
}

static bool grow_heap(const char *call, shmemx_space_t space, size_t bytes, size_t alignment)
{
    hy_reason_t why;

    const bool grown =
        system_can_hold(call, space, bytes, bytes) &&
        hy_sync_agree(call, &hy_world, hy_heap_can_grow(space, bytes, alignment, &why), &why) &&
        hy_heap_grow(call, space, bytes, alignment);

    if (!grown || space != SHMEMX_SPACE_HOST)
        hy_budget_forget();
    return grown;
}

/* A barrier in two halves. What overlaps the wait between them touches no symmetric memory. */
HY_INLINE void arrive(const char *call, hy_signature_t signature)
{
    hy_quiet_before_release(call);
    hy_sync_arrive(hy_team_on_node(&hy_world), signature, NULL, 0);
}

HY_INLINE void await(const char *call, hy_signature_t signature)
{
    hy_sync_await(call, hy_team_on_node(&hy_world), signature);
    hy_sync_across(call, &hy_world, signature);
}

/* The caller has passed a barrier since the last use of what is now free. */
static void limit_idle_memory(const char *call, shmemx_space_t space)
{
    if (space == SHMEMX_SPACE_HOST && hy_heaps[space].symmetric.idle_bytes > MOST_IDLE_BYTES) {
        hy_heap_sweep(call, space);
        hy_budget_forget();
    }
}

static void record(const char *call, hy_sym_offset_t location, size_t bytes)
{
    hy_audit_set(call, location, bytes);
    hy_gpu_note_block(call, hy_local_address(location), bytes);
}

/* While it has no block there, the program may reset its GPU or choose another. */
static bool open_gpu_heaps(const char *call, hy_signature_t signature)
{
    if (hy_gpu_has_blocks())
        return true;
    hy_sync(call, &hy_world, signature);
    return hy_gpu_open_heaps(call);
}

/* It is still a barrier. PEs that have passed a good alignment find that the calls differ. */
static HY_COLD void refuse_alignment(const char *call, size_t alignment)
{
    hy_reason_t why;

    hy_fail(&why, "alignment %zu is not a power of two; pass one, such as 64", alignment);
    hy_barrier(call, &hy_world);
    (void)hy_sync_agree(call, &hy_world, false, &why);
}

void *hy_symmetric_allocate(const char *call, shmemx_space_t space, size_t bytes, size_t alignment,
                            bool zeroed)
{
    hy_job_require(call);
    hy_check_space(call, space);
    if (bytes == 0)
        return NULL;
    if (HY_UNLIKELY(alignment == 0 || (alignment & (alignment - 1)) != 0)) {
        refuse_alignment(call, alignment);
        return NULL;
    }

    const hy_signature_t signature = allocation_signature(space, bytes, alignment);
    const size_t extent = hy_saturating_add(bytes, is_guarded(space) ? GUARD_BYTES : 0);
    hy_heap_t *heap = &hy_heaps[space];

    if (space != SHMEMX_SPACE_HOST && !open_gpu_heaps(call, signature))
        return NULL;
    arrive(call, signature);
    size_t offset = take(call, heap, extent, alignment);
    await(call, signature);

    const bool grows = offset == HY_NO_OFFSET;
    if (grows) {
        if (!grow_heap(call, space, extent, alignment))
            return NULL;
        offset = take(call, heap, extent, alignment);
    } else if (space == SHMEMX_SPACE_HOST && !system_can_hold(call, space, 0, bytes)) {
        hy_allocator_release(call, &heap->symmetric, offset);
        limit_idle_memory(call, space);
        return NULL;
    }

    char *block = hy_regions[space].base + offset;
    heap->live_blocks++;
    if (HY_UNLIKELY(hy_settings.check))
        record(call, (hy_sym_offset_t){space, offset}, bytes);
    if (zeroed)
        heap->backing->zero(call, block, bytes);
    if (zeroed || grows)
        hy_sync(call, &hy_world, signature);
    return block;
}

void *hy_symmetric_allocate_largest(const char *call, shmemx_space_t space, size_t bytes,
                                    size_t alignment, bool zeroed)
{
    hy_job_require(call);

    /* If another PE is in another collective, this sync names both calls. */
    hy_sync(call, &hy_world, allocation_signature(space, 0, 1));
    return hy_symmetric_allocate(call, space, hy_sync_most(call, &hy_world, bytes), alignment,
                                 zeroed);
}

/* Returns its size. */
static size_t find_block(const char *call, void *block, hy_sym_offset_t *location)
{
    size_t size = 0;

    hy_job_require(call);
    if (hy_region_find(block, location) && location->region < HY_SPACE_COUNT)
        size = hy_settings.check
                   ? hy_audit_size_at(call, *location)
                   : hy_allocator_size_at(&hy_heaps[location->region].symmetric, location->offset);
    if (size == 0)
        hy_fatal(call,
                 "%p is not a live symmetric block; pass what shmem_malloc returned, and free it "
                 "only once",
                 block);
    return size;
}

/* Under HALYARD_CHECK its range stays unused for a while, so that a stale pointer is caught. */
static void release(const char *call, hy_sym_offset_t location)
{
    const shmemx_space_t space = (shmemx_space_t)location.region;

    hy_heaps[space].live_blocks--;
    if (HY_LIKELY(!hy_settings.check)) {
        hy_allocator_release(call, &hy_heaps[space].symmetric, location.offset);
        return;
    }
    hy_audit_mark_freed(call, location);
    hy_gpu_note_block(call, hy_local_address(location), 0);
    for (size_t offset; (offset = hy_audit_drop(call, space, !is_guarded(space))) != HY_NO_OFFSET;)
        hy_allocator_release(call, &hy_heaps[space].symmetric, offset);
}

void hy_symmetric_free(const char *call, void *block)
{
    hy_sym_offset_t location;

    if (!block)
        return;
    find_block(call, block, &location);

    const hy_signature_t signature =
        hy_signature(HY_SYNC_FREE, (uint32_t)location.region, location.offset);
    arrive(call, signature);
    release(call, location);
    await(call, signature);
    limit_idle_memory(call, (shmemx_space_t)location.region);
}

/* By how much the heap must grow for its last block to take `bytes` where it is. Else 0. */
static size_t shortfall_at_top(hy_sym_offset_t location, size_t bytes)
{
    const hy_heap_t *heap = &hy_heaps[SHMEMX_SPACE_HOST];
    const size_t size = hy_allocator_size_at(&heap->symmetric, location.offset);
    const size_t extent = heap->symmetric.size - location.offset;

    return location.region == SHMEMX_SPACE_HOST && bytes > extent &&
                   bytes <= heap->shape.capacity - location.offset &&
                   size + hy_allocator_free_tail(&heap->symmetric) == extent
               ? bytes - size
               : 0;
}

void *hy_symmetric_resize(const char *call, void *block, size_t bytes)
{
    hy_sym_offset_t location;

    if (!block)
        return hy_symmetric_allocate(call, SHMEMX_SPACE_HOST, bytes, 1, false);
    if (bytes == 0) {
        hy_symmetric_free(call, block);
        return NULL;
    }

    const size_t old_size = find_block(call, block, &location);
    const shmemx_space_t space = (shmemx_space_t)location.region;
    hy_allocator_t *allocator = &hy_heaps[space].symmetric;
    void *resized = block;

    hy_quiet_before_release(call);
    hy_sync(call, &hy_world, hy_signature(HY_SYNC_RESIZE, space, location.offset));
    hy_sync(call, &hy_world, allocation_signature(space, bytes, 1));
    if (space == SHMEMX_SPACE_HOST && bytes > old_size &&
        !system_can_hold(call, space, bytes - old_size, bytes))
        return NULL;

    const size_t shortfall = is_guarded(space) ? 0 : shortfall_at_top(location, bytes);
    if (shortfall > 0 && !grow_heap(call, space, shortfall, 1))
        return NULL;
    if (!is_guarded(space) && hy_allocator_resize(call, allocator, location.offset, bytes)) {
        if (hy_settings.check)
            record(call, location, bytes);
    } else {
        resized = hy_symmetric_allocate(call, space, bytes, 1, false);
        if (!resized)
            return NULL;
        hy_route_put(call, SHMEM_CTX_DEFAULT, resized, block, hy_min(old_size, bytes), hy_job.pe);
        hy_local_flush(call);
        release(call, location);
    }
    limit_idle_memory(call, space);
    hy_barrier(call, &hy_world);
    return resized;
}

void *hy_symmetric_register(const char *call, void *buffer, size_t bytes)
{
    hy_reason_t why;

    hy_job_require(call);
    hy_barrier(call, &hy_world);
    hy_fail(&why, "the size is 0, or not %zu on all PEs; pass the same size, above 0, on all",
            bytes);
    if (!hy_sync_agree(call, &hy_world, hy_sync_is_same(call, &hy_world, bytes) && bytes > 0, &why))
        return NULL;
    return open_gpu_heaps(call, hy_signature(HY_SYNC_INTERNAL, 0, 0))
               ? hy_gpu_register(call, buffer, bytes)
               : NULL;
}

/* The second sync keeps a PE from freeing its buffer while another still has a key for it. */
void hy_symmetric_unregister(const char *call, void *symmetric)
{
    hy_sym_offset_t location;

    if (!symmetric)
        return;
    hy_job_require(call);
    if (!hy_region_find(symmetric, &location) || location.region < HY_REGION_REGISTERED ||
        location.offset != 0)
        hy_fatal(
            call,
            "%p is not registered; pass what shmemx_register_symmetric returned, and only once",
            symmetric);
    hy_barrier(call, &hy_world);
    if (!hy_sync_is_same(call, &hy_world, location.region))
        hy_fatal(call,
                 "the PEs passed different buffers; unregister them in the same order on all");
    hy_transports_forget_region(call, (int)location.region);
    hy_gpu_unregister(call, (int)location.region);
    hy_sync(call, &hy_world, hy_signature(HY_SYNC_INTERNAL, 0, 0));
}
