#include "memory/region.h"

#include "util/settings.h"

#include <stdio.h>

hy_region_t hy_regions[HY_REGION_COUNT];
halyard_region_descriptor_t halyard_regions[2];

static uint64_t *published_sizes;
static bool copies_inline = true;

/* Searches end here, since most programs register nothing. */
static atomic_int used_regions = HY_REGION_REGISTERED;

bool hy_region_find(const void *address, hy_sym_offset_t *location)
{
    const int count = atomic_load_explicit(&used_regions, memory_order_relaxed);

    for (int index = 0; index < count; index++) {
        const size_t offset = hy_region_offset(&hy_regions[index], address);

        if (hy_region_holds(&hy_regions[index], offset, 1)) {
            *location = (hy_sym_offset_t){index, offset};
            return true;
        }
    }
    return false;
}

const char *hy_region_name(int region)
{
    static const char *const heaps[HY_SPACE_COUNT] = {[SHMEMX_SPACE_HOST] = "host heap",
                                                      [SHMEMX_SPACE_PINNED] = "pinned heap",
                                                      [SHMEMX_SPACE_DEVICE] = "GPU heap"};

    if (region >= HY_REGION_REGISTERED)
        return "registered buffer";
    return region < HY_REGION_STATIC ? heaps[region % HY_SPACE_COUNT] : "static data";
}

hy_name_t hy_region_name_address(const void *address)
{
    hy_name_t name = {"an internal address"};
    hy_sym_offset_t location;

    if (hy_region_find(address, &location) &&
        (location.region < HY_REGION_TEAMS || location.region >= HY_REGION_STATIC))
        snprintf(name.text, sizeof name.text, "%s + %zu", hy_region_name(location.region),
                 (size_t)location.offset);
    return name;
}

/* The costly checks are on the slow paths, so with them no PE is served by the fast ones. */
void hy_region_lay_out(hy_region_t *region, char *first, size_t stride, bool is_mapped)
{
    region->first = first;
    region->stride = stride;
    region->is_mapped = is_mapped;
    region->first_pe = (unsigned)hy_node.start;
    region->mapped_pes =
        is_mapped && hy_node.stride == 1 && !hy_settings.check ? (unsigned)hy_node.size : 0;
}

static void publish_size(int index)
{
    if (published_sizes)
        atomic_store_explicit(hy_shared64(&published_sizes[index]),
                              hy_region_size(&hy_regions[index]), memory_order_release);
}

void hy_regions_publish_sizes(uint64_t *sizes)
{
    published_sizes = sizes;
    for (int index = 0; index < HY_REGION_COUNT; index++)
        publish_size(index);
}

void hy_region_set_size(hy_region_t *region, size_t size)
{
    const int index = (int)(region - hy_regions);
    const bool is_static = index == HY_REGION_STATIC;
    halyard_region_descriptor_t *descriptor = &halyard_regions[is_static];

    atomic_store_explicit(&region->size, size, memory_order_relaxed);
    publish_size(index);
    if (index >= atomic_load_explicit(&used_regions, memory_order_relaxed))
        atomic_store_explicit(&used_regions, index + 1, memory_order_relaxed);
    if (!is_static && index != SHMEMX_SPACE_HOST)
        return;
    /* Other threads may be reading the descriptor, so only what has changed is written. */
    if (descriptor->base != (uintptr_t)region->base) {
        descriptor->base = (uintptr_t)region->base;
        descriptor->to_first =
            (uintptr_t)region->first - region->first_pe * region->stride - descriptor->base;
        descriptor->first_pe = region->first_pe;
        descriptor->stride = region->stride;
        descriptor->mapped_pes = region->mapped_pes;
        descriptor->mapped_from_0 = region->first_pe == 0 ? region->mapped_pes : 0;
    }
    __atomic_store_n(&descriptor->size, size, __ATOMIC_RELAXED);
    __atomic_store_n(&descriptor->copy_size, copies_inline ? size : 0, __ATOMIC_RELAXED);
}

void hy_regions_allow_inline_copies(bool allows)
{
    copies_inline = allows;
    for (size_t i = 0; i < HY_COUNT(halyard_regions); i++)
        __atomic_store_n(&halyard_regions[i].copy_size, allows ? halyard_regions[i].size : 0,
                         __ATOMIC_RELAXED);
}

void hy_region_clear(hy_region_t *region)
{
    region->base = NULL;
    region->capacity = 0;
    region->type = HALYARD_MEMORY_HOST;
    hy_region_lay_out(region, NULL, 0, false);
    hy_region_set_size(region, 0);
}
