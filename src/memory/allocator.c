#include "memory/allocator.h"

#include "util/error.h"

#include <stdlib.h>

struct hy_block {
    size_t offset, size;
    size_t idle; /* Its part of idle_bytes, while it is free. 0 only if none of it was in use. */
    bool is_free;
    bool starts_apart; /* Never merges with the block below. */
    hy_block_t *below, *above;
    hy_block_t *next, **link; /* In its bin or its bucket. */
};

enum { FIRST_BUCKETS = 64 };

static void enter_list(hy_block_t **head, hy_block_t *block)
{
    block->next = *head;
    block->link = head;
    if (*head)
        (*head)->link = &block->next;
    *head = block;
}

static void leave_list(hy_block_t *block)
{
    *block->link = block->next;
    if (block->next)
        block->next->link = block->link;
}

static hy_block_t **bucket_of(const hy_allocator_t *allocator, size_t offset)
{
    return &allocator->used[hy_hash(offset, hy_log2(allocator->buckets))];
}

static hy_block_t *find_used(const hy_allocator_t *allocator, size_t offset)
{
    hy_block_t *block = allocator->used ? *bucket_of(allocator, offset) : NULL;

    while (block && block->offset != offset)
        block = block->next;
    return block;
}

/* Makes sure that there is a bucket for one more block. */
static void grow_buckets(const char *call, hy_allocator_t *allocator)
{
    if (allocator->used_count < allocator->buckets)
        return;
    free(allocator->used);
    allocator->buckets = hy_max(2 * allocator->buckets, FIRST_BUCKETS);
    allocator->used = hy_allocate(call, allocator->buckets, sizeof(hy_block_t *));
    for (hy_block_t *block = allocator->last; block; block = block->below)
        if (!block->is_free)
            enter_list(bucket_of(allocator, block->offset), block);
}

static void enter_bin(hy_allocator_t *allocator, hy_block_t *block)
{
    block->is_free = true;
    allocator->idle_bytes += block->idle;
    enter_list(&allocator->bins[hy_log2(block->size)], block);
}

static void leave_bin(hy_allocator_t *allocator, hy_block_t *block)
{
    block->is_free = false;
    allocator->idle_bytes -= block->idle;
    leave_list(block);
}

/* Links a new record above `below`, which is NULL only in an empty range. */
static hy_block_t *insert(const char *call, hy_allocator_t *allocator, hy_block_t *below,
                          size_t offset, size_t size)
{
    hy_block_t *block = allocator->spare ? allocator->spare : hy_allocate(call, 1, sizeof *block);

    allocator->spare = block->next;
    *block = (hy_block_t){
        .offset = offset, .size = size, .below = below, .above = below ? below->above : NULL};
    if (below)
        below->above = block;
    *(block->above ? &block->above->below : &allocator->last) = block;
    return block;
}

/* Cuts `block` to `size`, and returns the rest. */
static hy_block_t *split(const char *call, hy_allocator_t *allocator, hy_block_t *block,
                         size_t size)
{
    hy_block_t *rest = insert(call, allocator, block, block->offset + size, block->size - size);

    /* Blocks are taken from the low end, so that is where the idle bytes probably are. */
    if (block->idle > 0)
        rest->idle = hy_max(hy_saturating_subtract(block->idle, size), 1);
    block->idle = hy_min(block->idle, size);
    block->size = size;
    return rest;
}

static void absorb_above(hy_allocator_t *allocator, hy_block_t *block)
{
    hy_block_t *above = block->above;

    block->size += above->size;
    block->idle += above->idle;
    block->above = above->above;
    *(block->above ? &block->above->below : &allocator->last) = block;
    above->next = allocator->spare;
    allocator->spare = above;
}

static size_t room_above(const hy_block_t *block)
{
    const hy_block_t *above = block->above;

    return above && above->is_free && !above->starts_apart ? above->size : 0;
}

static void take_room_above(hy_allocator_t *allocator, hy_block_t *block)
{
    if (block->above && room_above(block) > 0) {
        leave_bin(allocator, block->above);
        absorb_above(allocator, block);
    }
}

static void make_free(hy_allocator_t *allocator, hy_block_t *block)
{
    take_room_above(allocator, block);
    if (block->below && block->below->is_free && !block->starts_apart) {
        block = block->below;
        leave_bin(allocator, block);
        absorb_above(allocator, block);
    }
    enter_bin(allocator, block);
}

static void trim(const char *call, hy_allocator_t *allocator, hy_block_t *block, size_t bytes)
{
    const size_t size = hy_round_up(bytes, allocator->granule);

    if (block->size > size)
        make_free(allocator, split(call, allocator, block, size));
}

void hy_allocator_extend(const char *call, hy_allocator_t *allocator, size_t bytes, bool apart)
{
    hy_block_t *block = insert(call, allocator, allocator->last, allocator->size, bytes);

    block->starts_apart = apart;
    allocator->size += bytes;
    make_free(allocator, block);
}

size_t hy_allocator_free_tail(const hy_allocator_t *allocator)
{
    return allocator->last && allocator->last->is_free ? allocator->last->size : 0;
}

static size_t padding(const hy_block_t *block, size_t alignment)
{
    return hy_round_up(block->offset, alignment) - block->offset;
}

static hy_block_t *find_free(const hy_allocator_t *allocator, size_t bytes, size_t alignment)
{
    for (size_t bin = hy_log2(bytes); bin < HY_COUNT(allocator->bins); bin++)
        for (hy_block_t *block = allocator->bins[bin]; block; block = block->next)
            if (bytes <= block->size && padding(block, alignment) <= block->size - bytes)
                return block;
    return NULL;
}

static size_t carve(const char *call, hy_allocator_t *allocator, hy_block_t *block, size_t skipped,
                    size_t bytes)
{
    grow_buckets(call, allocator);
    leave_bin(allocator, block);
    if (skipped > 0) {
        hy_block_t *gap = block;

        block = split(call, allocator, gap, skipped);
        enter_bin(allocator, gap);
    }
    trim(call, allocator, block, bytes);
    allocator->used_bytes += block->size;
    allocator->used_count++;
    enter_list(bucket_of(allocator, block->offset), block);
    return block->offset;
}

size_t hy_allocator_take(const char *call, hy_allocator_t *allocator, size_t bytes,
                         size_t alignment)
{
    hy_block_t *block = find_free(allocator, bytes, alignment);

    return block ? carve(call, allocator, block, padding(block, alignment), bytes) : HY_NO_OFFSET;
}

size_t hy_allocator_take_from(const char *call, hy_allocator_t *allocator, size_t bytes,
                              size_t least)
{
    hy_block_t *lowest = NULL;

    for (size_t bin = hy_log2(bytes); bin < HY_COUNT(allocator->bins); bin++)
        for (hy_block_t *block = allocator->bins[bin]; block; block = block->next)
            if (bytes <= block->size && least <= block->offset + (block->size - bytes) &&
                (!lowest || block->offset < lowest->offset))
                lowest = block;
    if (!lowest)
        return HY_NO_OFFSET;
    return carve(call, allocator, lowest, hy_saturating_subtract(least, lowest->offset), bytes);
}

size_t hy_allocator_size_at(const hy_allocator_t *allocator, size_t offset)
{
    const hy_block_t *block = find_used(allocator, offset);

    return block ? block->size : 0;
}

bool hy_allocator_resize(const char *call, hy_allocator_t *allocator, size_t offset, size_t bytes)
{
    hy_block_t *block = find_used(allocator, offset);

    if (!block || bytes > block->size + room_above(block))
        return false;
    allocator->used_bytes -= block->size;
    block->idle = block->size;
    take_room_above(allocator, block);
    trim(call, allocator, block, bytes);
    allocator->used_bytes += block->size;
    return true;
}

void hy_allocator_release(hy_allocator_t *allocator, size_t offset)
{
    hy_block_t *block = find_used(allocator, offset);

    if (!block)
        return;
    leave_list(block);
    allocator->used_count--;
    allocator->used_bytes -= block->size;
    block->idle = block->size;
    make_free(allocator, block);
}

void hy_allocator_sweep(const char *call, hy_allocator_t *allocator, hy_range_visitor_t *visit)
{
    for (size_t bin = 0; bin < HY_COUNT(allocator->bins); bin++) {
        for (hy_block_t *block = allocator->bins[bin]; block; block = block->next) {
            if (block->idle > 0)
                visit(call, block->offset, block->size);
            block->idle = 0;
        }
    }
    allocator->idle_bytes = 0;
}

void hy_allocator_destroy(hy_allocator_t *allocator)
{
    free(allocator->used);
    for (hy_block_t *block = allocator->spare, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    for (hy_block_t *block = allocator->last, *below; block; block = below) {
        below = block->below;
        free(block);
    }
    *allocator = (hy_allocator_t){0};
}
