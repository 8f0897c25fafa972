/*
 * Hands out offsets in a range that only grows. It never touches that range, which may be on a GPU,
 * and the same calls give the same offsets, which is what makes a heap symmetric.
 */
#ifndef HY_MEMORY_ALLOCATOR_H
#define HY_MEMORY_ALLOCATOR_H

#include "memory/gaps.h"

#define HY_NO_OFFSET SIZE_MAX

typedef struct hy_block hy_block_t;

/* To initialise an allocator, zero it and set `granule`. */
typedef struct {
    size_t granule; /* A power of two that divides every offset and size. */
    size_t size;    /* The range so far. */
    size_t used_bytes;
    size_t idle_bytes; /* About how many free bytes have been in use since the last sweep. */
    hy_gaps_t gaps;
    hy_block_t *used; /* A hash table with linear probing, at most half full. */
    size_t used_count, buckets;
} hy_allocator_t;

/* Adds `bytes` at the end. With `apart`, no block will ever span the old end. */
void hy_allocator_extend(const char *call, hy_allocator_t *allocator, size_t bytes, bool apart);

/* The free bytes at the end of the range. */
size_t hy_allocator_free_tail(const hy_allocator_t *allocator);

/* Returns HY_NO_OFFSET if nothing fits. `bytes` is not 0, and `alignment` is a power of two. */
size_t hy_allocator_take(const char *call, hy_allocator_t *allocator, size_t bytes,
                         size_t alignment);

/* The same at the lowest offset from `least` on, which is a multiple of the granule. */
size_t hy_allocator_take_from(const char *call, hy_allocator_t *allocator, size_t bytes,
                              size_t least);

/* The start of the free range in which that would lie, or HY_NO_OFFSET. It takes nothing. */
size_t hy_allocator_find_gap(const hy_allocator_t *allocator, size_t bytes, size_t least);

/* The size of the block in use that starts at `offset`, or 0 if none does. */
size_t hy_allocator_size_at(const hy_allocator_t *allocator, size_t offset);

/* These two take the offset of a block in use. Resizing never moves it, and may therefore fail. */
bool hy_allocator_resize(const char *call, hy_allocator_t *allocator, size_t offset, size_t bytes);
void hy_allocator_release(const char *call, hy_allocator_t *allocator, size_t offset);

/* Calls `visit` for free ranges that cover all that has been freed since the last sweep. */
typedef void hy_range_visitor_t(const char *call, size_t offset, size_t bytes);
void hy_allocator_sweep(const char *call, hy_allocator_t *allocator, hy_range_visitor_t *visit);

void hy_allocator_destroy(hy_allocator_t *allocator);

#endif
