#include "graph/blocks.h"

#include "graph/collectives.h"
#include "graph/quota.h"

#include <stdlib.h>

enum { GPU_GRANULE = 256 };

/* A graph caches freed private blocks up to this total, to avoid faulting their pages in again. */
#define MAX_CACHED_BYTES (64 * HY_MIB)

typedef struct hy_private_block {
    size_t capacity;
    bool is_cached;
    _Alignas(HY_CACHE_LINE) char data[];
} private_block_t;

static size_t granule_of(shmemx_space_t space)
{
    return space == SHMEMX_SPACE_HOST ? HY_CACHE_LINE : GPU_GRANULE;
}

size_t hy_arena_bytes(shmemx_space_t space, size_t bytes)
{
    return hy_round_up(hy_min(bytes, PTRDIFF_MAX), granule_of(space));
}

void hy_blocks_open(const char *call, hy_graph_t *graph, size_t arena_bytes)
{
    graph->blocks.granule = granule_of(graph->space);
    if (arena_bytes > 0)
        hy_allocator_extend(call, &graph->blocks, arena_bytes, false);
}

static void release_symmetric(hy_vertex_t *alloc)
{
    if (alloc->is_held)
        hy_allocator_release(hy_vertex_call(alloc), &alloc->graph->blocks,
                             alloc->value - (uintptr_t)alloc->graph->arena);
    alloc->is_held = false;
}

void hy_blocks_empty_arena(hy_graph_t *graph)
{
    for (uint32_t i = graph->last_symmetric_alloc; graph->blocks.used_bytes > 0;
         i = graph->vertices.items[i].partner)
        release_symmetric(&graph->vertices.items[i]);
}

static void free_private(hy_vertex_t *alloc)
{
    free(alloc->block);
    alloc->block = NULL;
}

int hy_step_alloc_private(hy_vertex_t *vertex, hy_reason_t *why)
{
    const size_t bytes = hy_vertex_arguments(vertex)[0];

    /* Only blocks with a free vertex count against the quota, since no others return capacity. */
    if (vertex->has_free && !hy_quota_acquire(HY_MEMORY, vertex))
        return SHMEMX_PENDING;
    if (vertex->block && vertex->block->is_cached)
        vertex->graph->cached_bytes -= vertex->block->capacity;
    if (!vertex->block || vertex->block->capacity < bytes) {
        const size_t capacity = hy_round_up(hy_max(bytes, 1), HY_CACHE_LINE);

        free_private(vertex);
        if (bytes < PTRDIFF_MAX / 2)
            vertex->block = aligned_alloc(HY_CACHE_LINE, sizeof(private_block_t) + capacity);
        if (!vertex->block && vertex->has_free && hy_quota_retry(HY_MEMORY, vertex))
            return SHMEMX_PENDING;
        if (!vertex->block) {
            hy_fail(why, "no memory for a private block of %zu bytes; check the size", bytes);
            return SHMEMX_ERROR_NO_MEMORY;
        }
        vertex->block->capacity = capacity;
    }
    vertex->block->is_cached = false;
    vertex->value = (uintptr_t)vertex->block->data;
    return 0;
}

static int take_from_arena(hy_vertex_t *vertex, hy_reason_t *why)
{
    hy_allocator_t *blocks = &vertex->graph->blocks;
    const size_t bytes = hy_vertex_arguments(vertex)[0];
    const size_t offset =
        bytes <= blocks->size
            ? hy_allocator_take(hy_vertex_call(vertex), blocks, hy_max(bytes, 1), blocks->granule)
            : HY_NO_OFFSET;

    if (offset == HY_NO_OFFSET) {
        hy_fail(why,
                "no room for %zu bytes in the graph's arena of %zu, of which %zu are in use; pass "
                "more to shmemx_graph_create, or free blocks earlier",
                bytes, blocks->size, blocks->used_bytes);
        return SHMEMX_ERROR_NO_MEMORY;
    }
    vertex->is_held = true;
    vertex->value = (uintptr_t)vertex->graph->arena + offset;
    return 0;
}

/*
 * The collective keeps the address from every member until all have finished with what was there
 * before, whether a freed block or one from the previous launch. So a free need not wait for any
 * member.
 */
int hy_step_alloc_symmetric(hy_vertex_t *vertex, hy_reason_t *why)
{
    const int code = vertex->step == 0 ? take_from_arena(vertex, why) : 0;

    return code ? code : hy_collective_post(vertex);
}

static void cache_or_free(hy_vertex_t *alloc)
{
    alloc->block->is_cached =
        alloc->block->capacity <= MAX_CACHED_BYTES - alloc->graph->cached_bytes;
    if (alloc->block->is_cached)
        alloc->graph->cached_bytes += alloc->block->capacity;
    else
        free_private(alloc);
}

int hy_step_free(hy_vertex_t *vertex, hy_reason_t *why)
{
    hy_vertex_t *alloc = &vertex->graph->vertices.items[vertex->partner];

    (void)why;
    if (alloc->kind == HY_VERTEX_ALLOC_SYMMETRIC) {
        release_symmetric(alloc);
    } else {
        cache_or_free(alloc);
        hy_quota_release(HY_MEMORY, alloc);
    }
    return 0;
}
