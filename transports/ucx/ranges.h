/* A set of disjoint ranges of symmetric memory. It is a tree of tsearch's, and starts as NULL. */
#ifndef HY_TRANSPORTS_UCX_RANGES_H
#define HY_TRANSPORTS_UCX_RANGES_H

#include "memory/region.h"

/* This is the first member of whatever a set holds. */
typedef struct {
    hy_sym_offset_t start;
    size_t bytes;
} hy_range_t;

/* Returns NULL if no range holds `location`. */
void *hy_ranges_find(void *const *set, hy_sym_offset_t location);

/* Returns false, and adds nothing, if `range` overlaps one of the set. */
bool hy_ranges_add(const char *call, void **set, hy_range_t *range);

/* Removes any range in the regions from `first_region` to before `end_region`, or returns NULL. */
void *hy_ranges_take(void **set, int first_region, int end_region);

/* The bytes from `location` to the end of the range that holds it. */
HY_INLINE size_t hy_range_rest(const hy_range_t *range, hy_sym_offset_t location)
{
    return (size_t)range->start.offset + range->bytes - (size_t)location.offset;
}

#endif
