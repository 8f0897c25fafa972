#include "ucx/ranges.h"

#include "util/error.h"

#include <search.h>

enum { OFFSET_BITS = 56 };

static uint64_t position_of(const hy_range_t *range)
{
    return (uint64_t)range->start.region << OFFSET_BITS | range->start.offset;
}

/* Ranges that overlap are equal. */
static int compare(const void *a, const void *b)
{
    const hy_range_t *first = a, *second = b;

    if (position_of(first) < position_of(second))
        return position_of(second) - position_of(first) < first->bytes ? 0 : -1;
    return position_of(first) - position_of(second) < second->bytes ? 0 : 1;
}

static void *find(void *const *set, hy_range_t range)
{
    void **node = tfind(&range, set, compare);

    return node ? *node : NULL;
}

void *hy_ranges_find(void *const *set, hy_sym_offset_t location)
{
    return find(set, (hy_range_t){location, 1});
}

bool hy_ranges_add(const char *call, void **set, hy_range_t *range)
{
    void **node = tsearch(range, set, compare);

    hy_check_system(call, "allocate memory", node ? 0 : -1);
    return node && *node == range;
}

void *hy_ranges_take(void **set, int first_region, int end_region)
{
    void *range = find(set, (hy_range_t){{(uint64_t)first_region, 0},
                                         (size_t)(end_region - first_region) << OFFSET_BITS});

    if (range)
        (void)tdelete(range, set, compare);
    return range;
}
