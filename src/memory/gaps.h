/*
 * An allocator's free ranges, in a tree by offset. Each subtree knows the largest block that fits
 * in it at every alignment that has been asked for, so all operations take logarithmic time.
 */
#ifndef HY_MEMORY_GAPS_H
#define HY_MEMORY_GAPS_H

#include "util/base.h"

typedef struct {
    size_t offset, size;
    bool starts_apart; /* It never merges with what is below. */

    /* About `idle` of its bytes have been in use since the last sweep, all between these two. */
    size_t idle, idle_begin, idle_end;
} hy_gap_t;

/* All zeros is an empty tree. */
typedef struct {
    struct hy_gap_node *root, *spare;
    uint64_t insertions;
    unsigned nalignments;
    uint8_t log_alignments[64]; /* Those above 1, from index 1 on. */
} hy_gaps_t;

void hy_gaps_insert(const char *call, hy_gaps_t *gaps, hy_gap_t gap);
void hy_gaps_remove(hy_gaps_t *gaps, hy_gap_t *gap);

/* Call this after changing a gap. The change must not alter the order of the gaps. */
void hy_gaps_update(const hy_gaps_t *gaps, hy_gap_t *gap);

/* The last gap that starts below `offset`, and the first that does not. Either may be NULL. */
void hy_gaps_around(const hy_gaps_t *gaps, size_t offset, hy_gap_t **below, hy_gap_t **above);

/*
 * Returns the lowest gap that holds `bytes` at that alignment, or NULL. A new alignment reallocates
 * the tree's nodes, which invalidates all other pointers to gaps.
 */
hy_gap_t *hy_gaps_first_fit(const char *call, hy_gaps_t *gaps, size_t bytes, size_t alignment);

/* Returns the lowest gap that holds `bytes` at an offset of at least `least`, or NULL. */
hy_gap_t *hy_gaps_first_fit_from(const hy_gaps_t *gaps, size_t bytes, size_t least);

/* A gap that has idle bytes, or NULL. */
hy_gap_t *hy_gaps_find_idle(const hy_gaps_t *gaps);

void hy_gaps_destroy(hy_gaps_t *gaps);

#endif
