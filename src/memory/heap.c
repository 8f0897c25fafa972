#include "memory/heap.h"

#include "util/thread.h"

hy_heap_t hy_heaps[HY_SPACE_COUNT];

static pthread_mutex_t internal_lock = PTHREAD_MUTEX_INITIALIZER;

hy_heap_shape_t hy_heap_shape(size_t capacity, size_t internal_bytes)
{
    const size_t eighth = (size_t)1 << hy_log2(capacity / 8 + 1);
    const size_t alignment = hy_min(hy_max(eighth, HY_HEAP_PAGE), HY_GIB);
    const size_t team_bytes = hy_round_down(capacity / 2, HY_TEAM_CHUNK) + HY_TEAM_CHUNK;
    const size_t all = hy_saturating_add(capacity, team_bytes + internal_bytes);

    return (hy_heap_shape_t){.capacity = capacity,
                             .team_bytes = team_bytes,
                             .internal_bytes = internal_bytes,
                             .alignment = alignment,
                             .stride = hy_round_up(hy_min(all, SIZE_MAX / 2), alignment)};
}

size_t hy_heap_span(hy_heap_shape_t shape)
{
    return hy_saturating_add(hy_saturating_multiply(shape.stride, (size_t)hy_node.size),
                             shape.alignment);
}

void hy_heap_open(const char *call, shmemx_space_t space, const hy_backing_t *backing,
                  hy_heap_shape_t shape, char *reservation)
{
    static const halyard_memory_type_t types[] = {[SHMEMX_SPACE_HOST] = HALYARD_MEMORY_HOST,
                                                  [SHMEMX_SPACE_PINNED] = HALYARD_MEMORY_PINNED,
                                                  [SHMEMX_SPACE_DEVICE] = HALYARD_MEMORY_GPU};
    hy_heap_t *heap = &hy_heaps[space];
    hy_region_t *region = &hy_regions[space], *teams = &hy_regions[HY_REGION_TEAMS + space];

    *heap = (hy_heap_t){.backing = backing,
                        .shape = shape,
                        .symmetric.granule = backing->granule,
                        .teams.granule = hy_max(backing->granule, HY_CACHE_PAIR),
                        .internal.granule = hy_max(backing->granule, HY_CACHE_PAIR)};
    hy_allocator_extend(call, &heap->teams, shape.team_bytes, false);
    hy_allocator_extend(call, &heap->internal, shape.internal_bytes, false);

    hy_region_lay_out(region, reservation + (-(uintptr_t)reservation & (shape.alignment - 1)),
                      shape.stride, space != SHMEMX_SPACE_DEVICE);
    region->base = hy_region_at(region, 0, hy_node.rank);
    region->capacity = shape.capacity;
    region->type = types[space];
    hy_region_set_size(region, 0);

    hy_region_lay_out(teams, region->first + hy_heap_internal_start(space) - shape.team_bytes,
                      shape.stride, region->is_mapped);
    teams->base = hy_region_at(teams, 0, hy_node.rank);
    teams->capacity = shape.team_bytes;
    teams->type = region->type;
}

void hy_heap_close(shmemx_space_t space)
{
    hy_region_clear(&hy_regions[space]);
    hy_region_clear(&hy_regions[HY_REGION_TEAMS + space]);
    hy_allocator_destroy(&hy_heaps[space].symmetric);
    hy_allocator_destroy(&hy_heaps[space].teams);
    hy_allocator_destroy(&hy_heaps[space].internal);
    hy_heaps[space].backing = NULL;
    hy_heaps[space].live_blocks = 0;
}

void hy_heap_limit(shmemx_space_t space, size_t capacity)
{
    hy_heap_shape_t *shape = &hy_heaps[space].shape;

    shape->capacity = capacity;
    shape->alignment = hy_heap_shape(capacity, shape->internal_bytes).alignment;
}

static void extend_part(const char *call, shmemx_space_t space, hy_heap_part_t part, size_t bytes)
{
    const hy_backing_t *backing = hy_heaps[space].backing;

    if (backing->extend)
        backing->extend(call, space, part, bytes);
}

/* Where a block that makes the heap grow would start. */
static size_t start_of_growing_block(const hy_heap_t *heap, size_t alignment)
{
    const size_t tail =
        heap->backing->pieces_stay_apart ? 0 : hy_allocator_free_tail(&heap->symmetric);

    return hy_round_up(heap->symmetric.size - tail, alignment);
}

bool hy_heap_can_grow(shmemx_space_t space, size_t bytes, size_t alignment, hy_reason_t *why)
{
    const hy_heap_t *heap = &hy_heaps[space];
    const size_t start = start_of_growing_block(heap, alignment), capacity = heap->shape.capacity;

    if (alignment > heap->shape.alignment)
        return hy_fail(why, "the %s cannot align to %zu bytes; ask for at most %zu",
                       hy_region_name((int)space), alignment, heap->shape.alignment);
    if (start > capacity || bytes > capacity - start)
        return hy_fail(why, "no room for %zu bytes in the %s, which holds %zu; %s", bytes,
                       hy_region_name((int)space), capacity, heap->backing->when_full);
    return true;
}

bool hy_heap_grow(const char *call, shmemx_space_t space, size_t bytes, size_t alignment)
{
    hy_heap_t *heap = &hy_heaps[space];
    const hy_backing_t *backing = heap->backing;
    const size_t size = heap->symmetric.size;
    const size_t wanted =
        hy_max(start_of_growing_block(heap, alignment) + bytes, size + backing->least_growth);
    const size_t end = hy_min(hy_round_up(wanted, HY_HEAP_PAGE), heap->shape.capacity);

    extend_part(call, space, HY_PART_SYMMETRIC, end);
    if (!backing->grow(call, size, end - size))
        return false;
    hy_allocator_extend(call, &heap->symmetric, end - size, backing->pieces_stay_apart);
    hy_region_set_size(&hy_regions[space], end);
    return true;
}

void hy_heap_sweep(const char *call, shmemx_space_t space)
{
    hy_heap_t *heap = &hy_heaps[space];

    if (heap->backing->release_pages)
        hy_allocator_sweep(call, &heap->symmetric, heap->backing->release_pages);
}

size_t hy_heap_internal_start(shmemx_space_t space)
{
    return hy_heaps[space].shape.stride - hy_heaps[space].shape.internal_bytes;
}

size_t hy_heap_try_internal(const char *call, shmemx_space_t space, size_t bytes)
{
    hy_allocator_t *internal = &hy_heaps[space].internal;

    hy_lock(call, &internal_lock);

    const size_t offset = hy_allocator_take(call, internal, bytes, internal->granule);
    hy_unlock(call, &internal_lock);
    if (offset != HY_NO_OFFSET)
        extend_part(call, space, HY_PART_INTERNAL, offset + bytes);
    return offset == HY_NO_OFFSET ? offset : hy_heap_internal_start(space) + offset;
}

hy_sym_offset_t hy_heap_take_internal(const char *call, shmemx_space_t space, size_t bytes)
{
    const size_t offset = hy_heap_try_internal(call, space, bytes);

    if (offset == HY_NO_OFFSET)
        hy_fatal(call, "the internal part of the %s has no room for %zu bytes; run fewer PEs",
                 hy_region_name((int)space), bytes);
    return (hy_sym_offset_t){(int)space, offset};
}

void hy_heap_release_internal(const char *call, shmemx_space_t space, size_t offset)
{
    hy_heap_t *heap = &hy_heaps[space];
    const size_t in_part = offset - hy_heap_internal_start(space);

    hy_lock(call, &internal_lock);
    heap->backing->zero(call, hy_regions[space].base + offset,
                        hy_allocator_size_at(&heap->internal, in_part));
    hy_allocator_release(call, &heap->internal, in_part);
    hy_unlock(call, &internal_lock);
}

size_t hy_heap_try_for_team(const char *call, shmemx_space_t space, size_t bytes, size_t least)
{
    hy_lock(call, &internal_lock);

    const size_t offset = hy_allocator_take_from(call, &hy_heaps[space].teams, bytes, least);
    hy_unlock(call, &internal_lock);
    return offset;
}

size_t hy_heap_find_team_gap(const char *call, shmemx_space_t space, size_t bytes, size_t least)
{
    hy_lock(call, &internal_lock);

    const size_t offset = hy_allocator_find_gap(&hy_heaps[space].teams, bytes, least);
    hy_unlock(call, &internal_lock);
    return offset;
}

void hy_heap_release_for_team(const char *call, shmemx_space_t space, size_t offset)
{
    hy_heap_t *heap = &hy_heaps[space];
    const size_t region_start = hy_heap_internal_start(space) - heap->shape.team_bytes;

    hy_lock(call, &internal_lock);
    if (heap->backing->release_pages)
        heap->backing->release_pages(call, region_start + offset,
                                     hy_allocator_size_at(&heap->teams, offset));
    hy_allocator_release(call, &heap->teams, offset);
    hy_unlock(call, &internal_lock);
}

size_t hy_heap_used_by_teams(const char *call, shmemx_space_t space)
{
    hy_lock(call, &internal_lock);

    const size_t bytes = hy_heaps[space].teams.used_bytes;
    hy_unlock(call, &internal_lock);
    return bytes;
}

void hy_heap_expose_for_teams(const char *call, shmemx_space_t space, size_t bytes)
{
    hy_region_t *region = &hy_regions[HY_REGION_TEAMS + space];

    hy_lock(call, &internal_lock);
    hy_region_set_size(region, hy_max(hy_region_size(region), hy_round_up(bytes, HY_TEAM_CHUNK)));
    hy_unlock(call, &internal_lock);
}
