/*
 * The table of regions: the ranges of symmetric addresses, and where each PE's copy of one is. CPUs
 * and streams read it, and kernels read a copy.
 */
#ifndef HY_MEMORY_REGION_H
#define HY_MEMORY_REGION_H

#include "boot/placement.h"
#include "util/system.h"

#include <halyard/device/layout.h>
#include <shmemx.h>

enum { HY_SPACE_COUNT = SHMEMX_SPACE_DEVICE + 1, HY_MOST_STATIC_REGIONS = 4 };
enum { HY_MOST_REGISTERED_REGIONS = 64 };

/*
 * A heap's region has the number of its space, and those of the heaps' team regions follow. The
 * first static one holds .data and .bss. The executable's constants are the same on all PEs, so
 * each PE's copy stands for everyone's. The program's registered buffers come last.
 */
enum {
    HY_REGION_TEAMS = HY_SPACE_COUNT,
    HY_REGION_STATIC = HY_REGION_TEAMS + HY_SPACE_COUNT,
    HY_REGION_CONSTANT = HY_REGION_STATIC + HY_MOST_STATIC_REGIONS,
    HY_REGION_REGISTERED,
    HY_REGION_COUNT = HY_REGION_REGISTERED + HY_MOST_REGISTERED_REGIONS
};

_Static_assert((int)HY_REGION_COUNT == (int)HALYARD_REGIONS, "kernels must know every region");

typedef struct {
    char *base;          /* This PE's copy. */
    _Atomic size_t size; /* 0 if there is no such region. It grows while other threads read. */
    char *first;         /* The copy of the node's rank 0. The others follow at a fixed stride. */
    size_t stride;
    unsigned first_pe, mapped_pes; /* Fast paths serve these, if their numbers are consecutive. */
    size_t capacity;               /* What it can grow to, or 0 if it does not grow. */
    halyard_memory_type_t type;
    bool is_mapped; /* The CPU can load, store and do atomics on the node's copies. */
} hy_region_t;

/* A symmetric address in the form that means the same on every PE. */
typedef struct {
    uint64_t region : 8, offset : 56;
} hy_sym_offset_t;

extern HY_HIDDEN hy_region_t hy_regions[HY_REGION_COUNT];

HY_INLINE size_t hy_region_size(const hy_region_t *region)
{
    return atomic_load_explicit(&region->size, memory_order_relaxed);
}

HY_INLINE size_t hy_region_offset(const hy_region_t *region, const void *address)
{
    return (uintptr_t)address - (uintptr_t)region->base;
}

HY_INLINE bool hy_region_holds(const hy_region_t *region, size_t offset, size_t bytes)
{
    const size_t size = hy_region_size(region);

    return HY_LIKELY(offset < size) && HY_LIKELY(bytes <= size - offset);
}

HY_INLINE char *hy_region_at(const hy_region_t *region, size_t offset, int rank)
{
    return region->first + (size_t)(unsigned)rank * region->stride + offset;
}

HY_INLINE char *hy_peer_address(hy_sym_offset_t location, int pe)
{
    return hy_region_at(&hy_regions[location.region], location.offset, hy_node_rank(pe));
}

HY_INLINE bool hy_sym_offset_is_on_gpu(hy_sym_offset_t location)
{
    return hy_regions[location.region].type == HALYARD_MEMORY_GPU;
}

HY_INLINE bool hy_sym_offset_is_mapped(hy_sym_offset_t location, int pe)
{
    return hy_regions[location.region].is_mapped &&
           (hy_node_rank(pe) >= 0 || location.region == HY_REGION_CONSTANT);
}

/* The symmetric address, as this PE's program knows it. */
HY_INLINE char *hy_local_address(hy_sym_offset_t location)
{
    return hy_regions[location.region].base + location.offset;
}

/* Whether an address is in this PE's part of the reservation that has all regions of a space. */
HY_INLINE bool hy_is_in_reservation(shmemx_space_t space, const void *address)
{
    return hy_region_offset(&hy_regions[space], address) < hy_regions[space].stride;
}

HY_INLINE bool hy_is_on_gpu(const void *symmetric)
{
    return hy_is_in_reservation(SHMEMX_SPACE_DEVICE, symmetric);
}

/* Finds the region that holds the first byte of `address`. */
bool hy_region_find(const void *address, hy_sym_offset_t *location);

/* For messages: "host heap", "static data" and so on. */
const char *hy_region_name(int region);

/* Returns a name such as "host heap + 64", which is the same on all PEs. */
hy_name_t hy_region_name_address(const void *address);

/* Says where the node's copies are. */
void hy_region_lay_out(hy_region_t *region, char *first, size_t stride, bool is_mapped);

/* Call this once the other fields are set. */
void hy_region_set_size(hy_region_t *region, size_t size);
void hy_region_clear(hy_region_t *region);

/* Says whether the copies that are compiled into programs may bypass the library. */
void hy_regions_allow_inline_copies(bool allows);

/* Keeps the regions' sizes up to date in `sizes` too, for kernels. NULL ends that. */
void hy_regions_publish_sizes(uint64_t *sizes);

#endif
