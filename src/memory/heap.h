/*
 * The heap of each space. A node's heaps of one space lie in one address reservation:
 *
 *     | rank 0: symmetric ->     teams ->  internal | rank 1: symmetric ->     teams -> ...
 *     |<------------------ stride ----------------->|
 *
 * All PEs allocate alike from the symmetric part. The other two are for the library's own needs. In
 * the team region a team's members take a block together (runtime/team_block.h). From the
 * internal part a PE allocates alone, and tells the offset to the PEs of its node that need it.
 */
#ifndef HY_MEMORY_HEAP_H
#define HY_MEMORY_HEAP_H

#include "memory/allocator.h"
#include "memory/region.h"
#include "util/error.h"

/* Heaps are aligned to huge pages and grow by multiples of one. */
#define HY_HEAP_PAGE (2 * HY_MIB)

/* A team region grows by multiples of this. */
#define HY_TEAM_CHUNK (8 * HY_MIB)

typedef enum { HY_PART_SYMMETRIC, HY_PART_TEAMS, HY_PART_INTERNAL, HY_HEAP_PARTS } hy_heap_part_t;

/* Where a heap's memory comes from. Offsets count from the start of a PE's heap. */
typedef struct {
    /*
     * Local: lets the first `bytes` of one of this PE's parts be touched. It is NULL on the GPU,
     * and hy_host_heap_open supplies it for a heap in host memory.
     */
    void (*extend)(const char *call, shmemx_space_t space, hy_heap_part_t part, size_t bytes);
    /* Collective: backs a range on every PE. If it fails on one, it fails on all and says why. */
    bool (*grow)(const char *call, size_t offset, size_t bytes);
    void (*zero)(const char *call, void *address, size_t bytes);
    hy_range_visitor_t *release_pages; /* NULL if the pages are registered with the GPU. */
    size_t granule;
    size_t least_growth;
    bool pieces_stay_apart; /* No block may span two growths. */
    const char *when_full;  /* What the user can do about it. */
} hy_backing_t;

typedef struct {
    size_t capacity, team_bytes, internal_bytes;
    size_t alignment; /* Of every PE's heap, and so the largest that a block can have. */
    size_t stride;
} hy_heap_shape_t;

typedef struct {
    const hy_backing_t *backing; /* NULL while the heap is closed. */
    hy_heap_shape_t shape;
    hy_allocator_t symmetric, teams, internal;
    size_t live_blocks; /* Under HALYARD_CHECK, `symmetric` also holds some that were freed. */
} hy_heap_t;

extern HY_HIDDEN hy_heap_t hy_heaps[HY_SPACE_COUNT];

hy_heap_shape_t hy_heap_shape(size_t capacity, size_t internal_bytes);

/* The address space that the node's heaps need, with padding to align the first. */
size_t hy_heap_span(hy_heap_shape_t shape);

/* Lays the heaps out in `reservation`, of hy_heap_span bytes. The symmetric part starts empty. */
void hy_heap_open(const char *call, shmemx_space_t space, const hy_backing_t *backing,
                  hy_heap_shape_t shape, char *reservation);
void hy_heap_close(shmemx_space_t space);

/* Makes an empty heap act as one of a smaller capacity, such as another node has. */
void hy_heap_limit(shmemx_space_t space, size_t capacity);

/*
 * For a block that does not fit: the first says whether the heap could grow enough, and the second
 * grows it, collectively.
 */
bool hy_heap_can_grow(shmemx_space_t space, size_t bytes, size_t alignment, hy_reason_t *why);
bool hy_heap_grow(const char *call, shmemx_space_t space, size_t bytes, size_t alignment);

/* Gives the pages of free blocks back to the system, where the backing can. Local. */
void hy_heap_sweep(const char *call, shmemx_space_t space);

/* The offset at which the internal part starts. */
size_t hy_heap_internal_start(shmemx_space_t space);

/*
 * These take a zeroed block of this PE's internal part. They are local and thread-safe. If the
 * part is full, the first is fatal and the second returns HY_NO_OFFSET.
 */
hy_sym_offset_t hy_heap_take_internal(const char *call, shmemx_space_t space, size_t bytes);
size_t hy_heap_try_internal(const char *call, shmemx_space_t space, size_t bytes);
void hy_heap_release_internal(const char *call, shmemx_space_t space, size_t offset);

/* The same for the team region, where offsets count from its start and blocks are not zeroed. */
size_t hy_heap_try_for_team(const char *call, shmemx_space_t space, size_t bytes, size_t least);
void hy_heap_release_for_team(const char *call, shmemx_space_t space, size_t offset);
size_t hy_heap_used_by_teams(const char *call, shmemx_space_t space);

/* As hy_allocator_find_gap, in the team region. */
size_t hy_heap_find_team_gap(const char *call, shmemx_space_t space, size_t bytes, size_t least);

/* Lets requests reach the first `bytes` of the team region, which must be backed by memory. */
void hy_heap_expose_for_teams(const char *call, shmemx_space_t space, size_t bytes);

#endif
