/* Segments: the ranges of symmetric addresses, and where each PE's copy of one is. */
#ifndef HY_MEMORY_SEGMENT_H
#define HY_MEMORY_SEGMENT_H

#include "boot/placement.h"
#include "util/system.h"

#include <shmemx.h>

enum { HY_SPACE_COUNT = SHMEMX_SPACE_DEVICE + 1, HY_MOST_STATIC_SEGMENTS = 4 };

/*
 * A heap's segment has the number of its space, and those of the heaps' team regions follow. The
 * first static one holds .data and .bss. The executable's constants are the same on all PEs, so
 * each PE's copy stands for everyone's.
 */
enum {
    HY_SEGMENT_TEAMS = HY_SPACE_COUNT,
    HY_SEGMENT_STATIC = HY_SEGMENT_TEAMS + HY_SPACE_COUNT,
    HY_SEGMENT_CONSTANT = HY_SEGMENT_STATIC + HY_MOST_STATIC_SEGMENTS,
    HY_SEGMENT_COUNT
};

typedef struct {
    char *base;          /* This PE's copy. */
    _Atomic size_t size; /* 0 if there is no such segment. It grows while other threads read. */
    char *first;         /* The copy of the node's rank 0. The others follow at a fixed stride. */
    size_t stride;
    bool is_mapped; /* The CPU can load, store and do atomics on the node's copies. */
    unsigned first_pe, mapped_pes; /* Fast paths serve these, if their numbers are consecutive. */
} hy_segment_t;

/* A symmetric address in the form that means the same on every PE. */
typedef struct {
    uint64_t segment : 8, offset : 56;
} hy_sym_offset_t;

extern HY_HIDDEN hy_segment_t hy_segments[HY_SEGMENT_COUNT];

HY_INLINE size_t hy_segment_size(const hy_segment_t *segment)
{
    return atomic_load_explicit(&segment->size, memory_order_relaxed);
}

HY_INLINE size_t hy_segment_offset(const hy_segment_t *segment, const void *address)
{
    return (uintptr_t)address - (uintptr_t)segment->base;
}

HY_INLINE bool hy_segment_holds(const hy_segment_t *segment, size_t offset, size_t bytes)
{
    const size_t size = hy_segment_size(segment);

    return HY_LIKELY(offset < size) && HY_LIKELY(bytes <= size - offset);
}

HY_INLINE char *hy_segment_at(const hy_segment_t *segment, size_t offset, int rank)
{
    return segment->first + (size_t)(unsigned)rank * segment->stride + offset;
}

HY_INLINE char *hy_peer_address(hy_sym_offset_t location, int pe)
{
    return hy_segment_at(&hy_segments[location.segment], location.offset, hy_node_rank(pe));
}

HY_INLINE bool hy_sym_offset_is_on_gpu(hy_sym_offset_t location)
{
    return location.segment == SHMEMX_SPACE_DEVICE ||
           location.segment == HY_SEGMENT_TEAMS + SHMEMX_SPACE_DEVICE;
}

HY_INLINE bool hy_sym_offset_is_mapped(hy_sym_offset_t location, int pe)
{
    return hy_segments[location.segment].is_mapped &&
           (hy_node_rank(pe) >= 0 || location.segment == HY_SEGMENT_CONSTANT);
}

/* The symmetric address, as this PE's program knows it. */
HY_INLINE char *hy_local_address(hy_sym_offset_t location)
{
    return hy_segments[location.segment].base + location.offset;
}

HY_INLINE bool hy_is_in_heap(shmemx_space_t space, const void *address)
{
    const hy_segment_t *heap = &hy_segments[space];

    return hy_segment_offset(heap, address) < hy_segment_size(heap);
}

HY_INLINE bool hy_is_on_gpu(const void *symmetric)
{
    const hy_segment_t *teams = &hy_segments[HY_SEGMENT_TEAMS + SHMEMX_SPACE_DEVICE];

    return hy_is_in_heap(SHMEMX_SPACE_DEVICE, symmetric) ||
           hy_segment_offset(teams, symmetric) < hy_segment_size(teams);
}

/* Finds the segment that holds the first byte of `address`. */
bool hy_segment_find(const void *address, hy_sym_offset_t *location);

/* For messages: "host heap", "static data" and so on. */
const char *hy_segment_name(int segment);

/* Returns a name such as "host heap + 64", which is the same on all PEs. */
hy_name_t hy_segment_name_address(const void *address);

/* Says where the node's copies are. */
void hy_segment_lay_out(hy_segment_t *segment, char *first, size_t stride, bool is_mapped);

/* Call this once the other fields are set. */
void hy_segment_set_size(hy_segment_t *segment, size_t size);
void hy_segment_clear(hy_segment_t *segment);

#endif
