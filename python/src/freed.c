#include "freed.h"

#include <search.h>
#include <stdint.h>
#include <stdlib.h>

typedef struct {
    uintptr_t begin, end;
} range_t;

static void *tree;

/* Blocks do not overlap, so a range that overlaps one finds it. */
static int compare(const void *first, const void *second)
{
    const range_t *one = first, *other = second;

    return one->end <= other->begin ? -1 : other->end <= one->begin;
}

static range_t *find(const char *address)
{
    range_t **node = tfind(&(range_t){(uintptr_t)address, (uintptr_t)address + 1}, &tree, compare);

    return node ? *node : NULL;
}

bool hy_py_freed_add(const char *block, size_t bytes)
{
    range_t *range = malloc(sizeof *range);

    if (!range)
        return false;
    *range = (range_t){(uintptr_t)block, (uintptr_t)block + bytes};

    range_t **node = tsearch(range, &tree, compare);
    if (!node || *node != range)
        free(range);
    return node != NULL;
}

void hy_py_freed_remove(const char *block)
{
    range_t *range = find(block);

    if (range && tdelete(range, &tree, compare))
        free(range);
}

bool hy_py_freed_contains(const char *address)
{
    return tree && find(address);
}
