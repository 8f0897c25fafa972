#include "memory/statics.h"

#include "boot/node.h"
#include "memory/image.h"
#include "memory/memfd.h"
#include "util/error.h"

#include <stdlib.h>

typedef struct {
    uint64_t bytes, constant_bytes;
    uint64_t can_map;
} card_t;

static char *reservation;
static size_t reserved_bytes;

static hy_statics_t agree(const char *call, const hy_image_t *image, int npes, bool *same_constants)
{
    const card_t mine = {image->bytes, image->constant_bytes, reservation != NULL};
    card_t *all = hy_allocate(call, (size_t)npes, sizeof *all);
    bool same = true, can_map = true;

    hy_node_allgather(call, &mine, all, sizeof mine);
    for (int pe = 0; pe < npes; pe++) {
        same &= all[pe].bytes == mine.bytes;
        *same_constants &= all[pe].constant_bytes == mine.constant_bytes;
        can_map &= all[pe].can_map != 0;
    }
    free(all);
    if (!same)
        return HY_STATICS_DIFFER;
    return can_map ? HY_STATICS_MAPPED : HY_STATICS_BY_REQUEST;
}

static void unreserve(const char *call)
{
    if (reservation)
        hy_unreserve(call, reservation, reserved_bytes);
    reservation = NULL;
}

static void open_constants(const hy_image_t *image, int npes)
{
    hy_segment_t *segment = &hy_segments[HY_SEGMENT_CONSTANT];

    segment->base = segment->first = image->constants;
    segment->mapped_pes = (unsigned)npes;
    hy_segment_set_size(segment, image->constant_bytes);
}

hy_statics_t hy_statics_open(const char *call, int npes)
{
    const hy_image_t *image = hy_image_capture();
    bool same_constants = true;

    reserved_bytes = image->bytes * (size_t)npes;
    reservation = image->fd >= 0 ? hy_reserve(reserved_bytes) : NULL;

    const hy_statics_t mode = agree(call, image, npes, &same_constants);
    if (mode == HY_STATICS_MAPPED)
        hy_memfd_map_all(call, image->fd, reservation, image->bytes);
    else
        unreserve(call);
    for (int i = 0; i < image->nparts && mode != HY_STATICS_DIFFER; i++) {
        hy_segment_t *segment = &hy_segments[HY_SEGMENT_STATIC + i];

        segment->base = image->parts[i].start;
        if (mode == HY_STATICS_MAPPED) {
            segment->first = reservation + image->parts[i].offset;
            segment->stride = image->bytes;
            segment->mapped_pes = (unsigned)npes;
        }
        hy_segment_set_size(segment, image->parts[i].bytes);
    }
    if (mode != HY_STATICS_DIFFER && same_constants)
        open_constants(image, npes);
    return mode;
}

void hy_statics_close(const char *call)
{
    for (int i = HY_SEGMENT_STATIC; i < HY_SEGMENT_COUNT; i++)
        hy_segment_clear(&hy_segments[i]);
    unreserve(call);
}
