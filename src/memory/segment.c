#include "memory/segment.h"

#include "util/settings.h"

#include <stdio.h>

hy_segment_t hy_segments[HY_SEGMENT_COUNT];
halyard_segment_descriptor_t halyard_segments[2];

bool hy_segment_find(const void *address, hy_sym_offset_t *location)
{
    for (int index = 0; index < HY_SEGMENT_COUNT; index++) {
        const size_t offset = hy_segment_offset(&hy_segments[index], address);

        if (hy_segment_holds(&hy_segments[index], offset, 1)) {
            *location = (hy_sym_offset_t){index, offset};
            return true;
        }
    }
    return false;
}

const char *hy_segment_name(int segment)
{
    static const char *const heaps[HY_SPACE_COUNT] = {[SHMEMX_SPACE_HOST] = "host heap",
                                                      [SHMEMX_SPACE_PINNED] = "pinned heap",
                                                      [SHMEMX_SPACE_DEVICE] = "GPU heap"};

    return segment < HY_SEGMENT_STATIC ? heaps[segment % HY_SPACE_COUNT] : "static data";
}

hy_name_t hy_segment_name_address(const void *address)
{
    hy_name_t name = {"an internal address"};
    hy_sym_offset_t location;

    if (hy_segment_find(address, &location) &&
        (location.segment < HY_SEGMENT_TEAMS || location.segment >= HY_SEGMENT_STATIC))
        snprintf(name.text, sizeof name.text, "%s + %zu", hy_segment_name(location.segment),
                 (size_t)location.offset);
    return name;
}

/* The costly checks are on the slow paths, so with them no PE is served by the fast ones. */
void hy_segment_lay_out(hy_segment_t *segment, char *first, size_t stride, bool is_mapped)
{
    segment->first = first;
    segment->stride = stride;
    segment->is_mapped = is_mapped;
    segment->first_pe = (unsigned)hy_node.start;
    segment->mapped_pes =
        is_mapped && hy_node.stride == 1 && !hy_settings.check ? (unsigned)hy_node.size : 0;
}

void hy_segment_set_size(hy_segment_t *segment, size_t size)
{
    const bool is_static = segment == &hy_segments[HY_SEGMENT_STATIC];
    halyard_segment_descriptor_t *descriptor = &halyard_segments[is_static];

    atomic_store_explicit(&segment->size, size, memory_order_relaxed);
    if (!is_static && segment != &hy_segments[SHMEMX_SPACE_HOST])
        return;
    /* Other threads may be reading the descriptor, so only what has changed is written. */
    if (descriptor->base != (uintptr_t)segment->base) {
        descriptor->base = (uintptr_t)segment->base;
        descriptor->to_first =
            (uintptr_t)segment->first - segment->first_pe * segment->stride - descriptor->base;
        descriptor->first_pe = segment->first_pe;
        descriptor->stride = segment->stride;
        descriptor->mapped_pes = segment->mapped_pes;
        descriptor->mapped_from_0 = segment->first_pe == 0 ? segment->mapped_pes : 0;
    }
    __atomic_store_n(&descriptor->size, size, __ATOMIC_RELAXED);
}

void hy_segment_clear(hy_segment_t *segment)
{
    segment->base = NULL;
    hy_segment_lay_out(segment, NULL, 0, false);
    hy_segment_set_size(segment, 0);
}
