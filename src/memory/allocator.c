/* A block goes into the lowest gap that holds it. */
#include "memory/allocator.h"

#include "util/error.h"

#include <stdlib.h>

struct hy_block {
    size_t offset, size; /* The size is 0 in an empty bucket. */
    bool starts_apart;
};

enum { FIRST_BUCKETS = 16 };

/* No page is larger, so a sweep that rounds to this covers all pages that have become free. */
#define LARGEST_PAGE (2 * HY_MIB)

static size_t first_bucket(const hy_allocator_t *allocator, size_t offset)
{
    return hy_mix(0, offset) & (allocator->buckets - 1);
}

/* The block's bucket, or the empty one in which it would go. */
static hy_block_t *bucket_of(const hy_allocator_t *allocator, size_t offset)
{
    size_t index = first_bucket(allocator, offset);

    while (allocator->used[index].size > 0 && allocator->used[index].offset != offset)
        index = (index + 1) & (allocator->buckets - 1);
    return &allocator->used[index];
}

static hy_block_t *find_used(const hy_allocator_t *allocator, size_t offset)
{
    hy_block_t *block = allocator->used ? bucket_of(allocator, offset) : NULL;

    return block && block->size > 0 ? block : NULL;
}

static void grow_buckets(const char *call, hy_allocator_t *allocator)
{
    hy_block_t *old = allocator->used;
    const size_t count = allocator->buckets;

    allocator->buckets = hy_max(2 * count, FIRST_BUCKETS);
    allocator->used = hy_allocate(call, allocator->buckets, sizeof *old);
    for (size_t i = 0; i < count; i++)
        if (old[i].size > 0)
            *bucket_of(allocator, old[i].offset) = old[i];
    free(old);
}

static void add_used(const char *call, hy_allocator_t *allocator, hy_block_t block)
{
    if (2 * allocator->used_count >= allocator->buckets)
        grow_buckets(call, allocator);
    *bucket_of(allocator, block.offset) = block;
    allocator->used_count++;
    allocator->used_bytes += block.size;
}

/* Later blocks move into the hole if a search for them would otherwise stop there. */
static void remove_used(hy_allocator_t *allocator, const hy_block_t *block)
{
    const size_t mask = allocator->buckets - 1;
    hy_block_t *used = allocator->used;
    size_t hole = (size_t)(block - used);

    allocator->used_count--;
    allocator->used_bytes -= block->size;
    for (size_t i = (hole + 1) & mask; used[i].size > 0; i = (i + 1) & mask) {
        if (((i - first_bucket(allocator, used[i].offset)) & mask) >= ((i - hole) & mask)) {
            used[hole] = used[i];
            hole = i;
        }
    }
    used[hole].size = 0;
}

static size_t end_of(const hy_gap_t *gap)
{
    return gap->offset + gap->size;
}

static bool can_merge(const hy_gap_t *lower, const hy_gap_t *higher)
{
    return lower && higher && end_of(lower) == higher->offset && !higher->starts_apart;
}

/* `other` is directly below or above. */
HY_INLINE void absorb(hy_gap_t *gap, const hy_gap_t *other)
{
    if (other->offset < gap->offset) {
        gap->offset = other->offset;
        gap->starts_apart = other->starts_apart;
    }
    gap->size += other->size;
    if (other->idle == 0)
        return;
    gap->idle_begin = gap->idle ? hy_min(gap->idle_begin, other->idle_begin) : other->idle_begin;
    gap->idle_end = gap->idle ? hy_max(gap->idle_end, other->idle_end) : other->idle_end;
    gap->idle += other->idle;
}

HY_INLINE void make_free(const char *call, hy_allocator_t *allocator, hy_block_t range,
                         bool was_used)
{
    hy_gap_t gap = {.offset = range.offset,
                    .size = range.size,
                    .starts_apart = range.starts_apart,
                    .idle = was_used ? range.size : 0,
                    .idle_begin = range.offset,
                    .idle_end = range.offset + range.size};
    hy_gap_t *below, *above;

    allocator->idle_bytes += gap.idle;
    hy_gaps_around(&allocator->gaps, gap.offset, &below, &above);

    const bool joins_below = can_merge(below, &gap), joins_above = can_merge(&gap, above);
    if (joins_below && joins_above) {
        absorb(&gap, below);
        hy_gaps_remove(&allocator->gaps, below);
    }
    if (joins_below || joins_above) {
        absorb(joins_above ? above : below, &gap);
        hy_gaps_update(&allocator->gaps, joins_above ? above : below);
    } else {
        hy_gaps_insert(call, &allocator->gaps, gap);
    }
}

/*
 * Shrinks the gap to a part of itself. The removed bytes count as idle ones as far as they lie in
 * the idle range.
 */
HY_INLINE void narrow(hy_gap_t *gap, size_t begin, size_t end)
{
    const size_t idle_range = gap->idle_end - gap->idle_begin;

    gap->starts_apart &= begin == gap->offset;
    gap->offset = begin;
    gap->size = end - begin;
    gap->idle_begin = hy_max(gap->idle_begin, begin);
    gap->idle_end = hy_min(gap->idle_end, end);

    const size_t left = hy_saturating_subtract(gap->idle_end, gap->idle_begin);
    gap->idle = gap->idle > 0 && left > 0
                    ? hy_max(hy_saturating_subtract(gap->idle, idle_range - left), 1)
                    : 0;
}

/* Takes a range out of the gap that holds it. */
HY_INLINE void cut(const char *call, hy_allocator_t *allocator, hy_gap_t *gap, size_t begin,
                   size_t end)
{
    hy_gap_t lower = {0};

    if (begin > gap->offset) {
        lower = *gap;
        narrow(&lower, gap->offset, begin);
    }
    allocator->idle_bytes -= gap->idle;
    narrow(gap, end, end_of(gap));
    allocator->idle_bytes += gap->idle + lower.idle;
    if (gap->size > 0)
        hy_gaps_update(&allocator->gaps, gap);
    else
        hy_gaps_remove(&allocator->gaps, gap);
    if (lower.size > 0)
        hy_gaps_insert(call, &allocator->gaps, lower);
}

void hy_allocator_extend(const char *call, hy_allocator_t *allocator, size_t bytes, bool apart)
{
    if (bytes > 0)
        make_free(call, allocator, (hy_block_t){allocator->size, bytes, apart}, false);
    allocator->size += bytes;
}

size_t hy_allocator_free_tail(const hy_allocator_t *allocator)
{
    hy_gap_t *last, *none;

    hy_gaps_around(&allocator->gaps, allocator->size, &last, &none);
    return last && end_of(last) == allocator->size ? last->size : 0;
}

static size_t carve(const char *call, hy_allocator_t *allocator, hy_gap_t *gap, size_t offset,
                    size_t bytes)
{
    const size_t size = hy_round_up(bytes, allocator->granule);

    add_used(call, allocator,
             (hy_block_t){offset, size, gap->starts_apart && offset == gap->offset});
    cut(call, allocator, gap, offset, offset + size);
    return offset;
}

size_t hy_allocator_take(const char *call, hy_allocator_t *allocator, size_t bytes,
                         size_t alignment)
{
    hy_gap_t *gap = hy_gaps_first_fit(call, &allocator->gaps, bytes,
                                      alignment > allocator->granule ? alignment : 1);

    return gap ? carve(call, allocator, gap, hy_round_up(gap->offset, alignment), bytes)
               : HY_NO_OFFSET;
}

size_t hy_allocator_take_from(const char *call, hy_allocator_t *allocator, size_t bytes,
                              size_t least)
{
    hy_gap_t *gap = hy_gaps_first_fit_from(&allocator->gaps, bytes, least);

    return gap ? carve(call, allocator, gap, hy_max(gap->offset, least), bytes) : HY_NO_OFFSET;
}

size_t hy_allocator_find_gap(const hy_allocator_t *allocator, size_t bytes, size_t least)
{
    const hy_gap_t *gap = hy_gaps_first_fit_from(&allocator->gaps, bytes, least);

    return gap ? gap->offset : HY_NO_OFFSET;
}

size_t hy_allocator_size_at(const hy_allocator_t *allocator, size_t offset)
{
    const hy_block_t *block = find_used(allocator, offset);

    return block ? block->size : 0;
}

bool hy_allocator_resize(const char *call, hy_allocator_t *allocator, size_t offset, size_t bytes)
{
    hy_block_t *block = find_used(allocator, offset);

    if (!block || bytes > allocator->size)
        return false;

    const size_t size = hy_round_up(bytes, allocator->granule), end = offset + block->size;
    if (size > block->size) {
        hy_gap_t *below, *above;

        hy_gaps_around(&allocator->gaps, end, &below, &above);
        if (!above || above->offset != end || above->starts_apart || end_of(above) < offset + size)
            return false;
        cut(call, allocator, above, end, offset + size);
    } else if (size < block->size) {
        make_free(call, allocator, (hy_block_t){offset + size, block->size - size, false}, true);
    }
    allocator->used_bytes += size - block->size;
    block->size = size;
    return true;
}

void hy_allocator_release(const char *call, hy_allocator_t *allocator, size_t offset)
{
    const hy_block_t *block = find_used(allocator, offset);

    if (!block)
        return;
    make_free(call, allocator, *block, true);
    remove_used(allocator, block);
}

void hy_allocator_sweep(const char *call, hy_allocator_t *allocator, hy_range_visitor_t *visit)
{
    for (hy_gap_t *gap; (gap = hy_gaps_find_idle(&allocator->gaps));) {
        const size_t begin = hy_max(hy_round_down(gap->idle_begin, LARGEST_PAGE), gap->offset);

        visit(call, begin, hy_min(hy_round_up(gap->idle_end, LARGEST_PAGE), end_of(gap)) - begin);
        gap->idle = 0;
        hy_gaps_update(&allocator->gaps, gap);
    }
    allocator->idle_bytes = 0;
}

void hy_allocator_destroy(hy_allocator_t *allocator)
{
    free(allocator->used);
    hy_gaps_destroy(&allocator->gaps);
    *allocator = (hy_allocator_t){0};
}
