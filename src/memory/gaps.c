/* The tree is a treap: random priorities, with the highest at the root, keep it balanced. */
#include "memory/gaps.h"

#include "util/error.h"

#include <stdlib.h>
#include <string.h>

enum { LOWER, HIGHER };

typedef struct hy_gap_node {
    hy_gap_t gap;
    struct hy_gap_node *parent, *children[2];
    uint32_t priority;

    /* These two summarize the whole subtree. The second has an element for each alignment. */
    bool has_idle;
    size_t max_fit[];
} node_t;

static size_t node_bytes(unsigned nalignments)
{
    return sizeof(node_t) + (1 + nalignments) * sizeof(size_t);
}

static size_t own_fit(const hy_gaps_t *gaps, const node_t *node, unsigned index)
{
    const size_t padding = -node->gap.offset & (((size_t)1 << gaps->log_alignments[index]) - 1);

    return hy_saturating_subtract(node->gap.size, padding);
}

static size_t max_fit(const node_t *node, unsigned index)
{
    return node ? node->max_fit[index] : 0;
}

static bool has_idle(const node_t *node)
{
    return node && node->has_idle;
}

/* Recomputes the summary of the node's subtree, and returns whether it has changed. */
HY_INLINE bool summarize(const hy_gaps_t *gaps, node_t *node)
{
    const node_t *lower = node->children[LOWER], *higher = node->children[HIGHER];
    const bool is_idle = node->gap.idle > 0 || has_idle(lower) || has_idle(higher);
    bool has_changed = is_idle != node->has_idle;

    node->has_idle = is_idle;
    for (unsigned i = 0; i <= gaps->nalignments; i++) {
        const size_t fit =
            hy_max(own_fit(gaps, node, i), hy_max(max_fit(lower, i), max_fit(higher, i)));

        has_changed |= fit != node->max_fit[i];
        node->max_fit[i] = fit;
    }
    return has_changed;
}

static void summarize_upwards(const hy_gaps_t *gaps, node_t *node)
{
    while (node && summarize(gaps, node))
        node = node->parent;
}

void hy_gaps_update(const hy_gaps_t *gaps, hy_gap_t *gap)
{
    summarize_upwards(gaps, (node_t *)gap);
}

static int side_of(const node_t *node)
{
    return node->parent->children[HIGHER] == node;
}

static node_t **link_to(hy_gaps_t *gaps, const node_t *node)
{
    return node->parent ? &node->parent->children[side_of(node)] : &gaps->root;
}

static void set_child(node_t *node, int side, node_t *child)
{
    node->children[side] = child;
    if (child)
        child->parent = node;
}

static void rotate_up(hy_gaps_t *gaps, node_t *node)
{
    node_t *parent = node->parent;
    const int side = side_of(node);

    *link_to(gaps, parent) = node;
    node->parent = parent->parent;
    set_child(parent, side, node->children[!side]);
    set_child(node, !side, parent);
    (void)summarize(gaps, parent);
    (void)summarize(gaps, node);
}

void hy_gaps_insert(const char *call, hy_gaps_t *gaps, hy_gap_t gap)
{
    node_t *node = gaps->spare ? gaps->spare : hy_allocate(call, 1, node_bytes(gaps->nalignments));
    node_t *parent = NULL, **link = &gaps->root;

    gaps->spare = node->parent;
    for (; *link; link = &parent->children[gap.offset > parent->gap.offset])
        parent = *link;
    *link = node;
    node->gap = gap;
    node->parent = parent;
    node->children[LOWER] = node->children[HIGHER] = NULL;
    node->priority = (uint32_t)hy_mix(0, gaps->insertions++);
    (void)summarize(gaps, node);
    while (node->parent && node->parent->priority < node->priority)
        rotate_up(gaps, node);
    summarize_upwards(gaps, node->parent);
}

void hy_gaps_remove(hy_gaps_t *gaps, hy_gap_t *gap)
{
    node_t *node = (node_t *)gap, **children = node->children;

    /* Once the gap is empty, rotating it down and out changes no summary above it. */
    gap->size = gap->idle = 0;
    summarize_upwards(gaps, node);
    while (children[LOWER] && children[HIGHER])
        rotate_up(gaps, children[children[HIGHER]->priority > children[LOWER]->priority]);

    node_t *child = children[children[HIGHER] != NULL];
    *link_to(gaps, node) = child;
    if (child)
        child->parent = node->parent;
    node->parent = gaps->spare;
    gaps->spare = node;
}

void hy_gaps_around(const hy_gaps_t *gaps, size_t offset, hy_gap_t **below, hy_gap_t **above)
{
    *below = *above = NULL;
    for (node_t *node = gaps->root; node; node = node->children[node->gap.offset < offset])
        *(node->gap.offset < offset ? below : above) = &node->gap;
}

static bool holds(const node_t *subtree, size_t bytes, unsigned index)
{
    return subtree && subtree->max_fit[index] >= bytes;
}

static node_t *first_in(const hy_gaps_t *gaps, node_t *node, size_t bytes, unsigned index)
{
    if (!holds(node, bytes, index))
        return NULL;
    for (;;) {
        if (holds(node->children[LOWER], bytes, index))
            node = node->children[LOWER];
        else if (own_fit(gaps, node, index) >= bytes)
            return node;
        else
            node = node->children[HIGHER];
    }
}

/* The next higher gap of at least `bytes`. */
static node_t *next_after(const hy_gaps_t *gaps, node_t *node, size_t bytes)
{
    while (!holds(node->children[HIGHER], bytes, 0)) {
        while (node->parent && side_of(node) == HIGHER)
            node = node->parent;
        node = node->parent;
        if (!node || node->gap.size >= bytes)
            return node;
    }
    return first_in(gaps, node->children[HIGHER], bytes, 0);
}

static void free_spares(hy_gaps_t *gaps)
{
    for (node_t *node = gaps->spare, *next; node; node = next) {
        next = node->parent;
        free(node);
    }
    gaps->spare = NULL;
}

/* Every node grows by an element. This happens once for each power of two. */
static HY_COLD void add_alignment(const char *call, hy_gaps_t *gaps, size_t alignment)
{
    for (node_t *old = first_in(gaps, gaps->root, 0, 0); old;) {
        node_t *node = hy_allocate(call, 1, node_bytes(gaps->nalignments + 1));

        *link_to(gaps, old) = memcpy(node, old, node_bytes(gaps->nalignments));
        set_child(node, LOWER, node->children[LOWER]);
        set_child(node, HIGHER, node->children[HIGHER]);
        old->parent = gaps->spare;
        gaps->spare = old;
        old = next_after(gaps, node, 0);
    }
    free_spares(gaps);
    gaps->log_alignments[++gaps->nalignments] = (uint8_t)hy_log2(alignment);
    for (node_t *node = first_in(gaps, gaps->root, 0, 0); node; node = next_after(gaps, node, 0))
        summarize_upwards(gaps, node);
}

hy_gap_t *hy_gaps_first_fit(const char *call, hy_gaps_t *gaps, size_t bytes, size_t alignment)
{
    unsigned index = 0;

    while (index <= gaps->nalignments && gaps->log_alignments[index] != hy_log2(alignment))
        index++;
    if (index > gaps->nalignments)
        add_alignment(call, gaps, alignment);
    return (hy_gap_t *)first_in(gaps, gaps->root, bytes, index);
}

hy_gap_t *hy_gaps_first_fit_from(const hy_gaps_t *gaps, size_t bytes, size_t least)
{
    hy_gap_t *below, *above;

    hy_gaps_around(gaps, least, &below, &above);
    if (below && hy_saturating_subtract(below->offset + below->size, least) >= bytes)
        return below;
    return !above || above->size >= bytes ? above
                                          : (hy_gap_t *)next_after(gaps, (node_t *)above, bytes);
}

hy_gap_t *hy_gaps_find_idle(const hy_gaps_t *gaps)
{
    node_t *node = has_idle(gaps->root) ? gaps->root : NULL;

    while (node && node->gap.idle == 0)
        node = node->children[!has_idle(node->children[LOWER])];
    return (hy_gap_t *)node;
}

void hy_gaps_destroy(hy_gaps_t *gaps)
{
    /* Rotations bring the lowest gap to the top, where it has only one child. */
    for (node_t *node = gaps->root, *next; node; node = next) {
        next = node->children[LOWER];
        if (next) {
            node->children[LOWER] = next->children[HIGHER];
            next->children[HIGHER] = node;
        } else {
            next = node->children[HIGHER];
            free(node);
        }
    }
    free_spares(gaps);
    *gaps = (hy_gaps_t){0};
}
