#include "memory/statics.h"

#include "memory/image.h"
#include "memory/memfd.h"

static char *reservation;
static size_t reserved_bytes;

bool hy_statics_reserve(void)
{
    const hy_image_t *image = hy_image_capture();

    reserved_bytes = image->bytes * (size_t)hy_node.size;
    reservation = image->fd >= 0 ? hy_reserve(reserved_bytes) : NULL;
    return reservation != NULL;
}

static void unreserve(const char *call)
{
    if (reservation)
        hy_unreserve(call, reservation, reserved_bytes);
    reservation = NULL;
}

static void open_constants(const hy_image_t *image)
{
    hy_segment_t *segment = &hy_segments[HY_SEGMENT_CONSTANT];

    segment->base = image->constants;
    hy_segment_lay_out(segment, image->constants, 0, true);
    hy_segment_set_size(segment, image->constant_bytes);
}

void hy_statics_open(const char *call, hy_statics_t mode, bool same_constants)
{
    const hy_image_t *image = hy_image_capture();

    if (mode == HY_STATICS_MAPPED)
        hy_memfd_map_all(call, &(hy_memfd_t){image->fd, image->bytes}, 1, reservation);
    else
        unreserve(call);
    for (int i = 0; i < image->nparts && mode != HY_STATICS_DIFFER; i++) {
        hy_segment_t *segment = &hy_segments[HY_SEGMENT_STATIC + i];

        segment->base = image->parts[i].start;
        if (mode == HY_STATICS_MAPPED)
            hy_segment_lay_out(segment, reservation + image->parts[i].offset, image->bytes, true);
        hy_segment_set_size(segment, image->parts[i].bytes);
    }
    if (mode != HY_STATICS_DIFFER && same_constants)
        open_constants(image);
}

void hy_statics_close(const char *call)
{
    for (int i = HY_SEGMENT_STATIC; i < HY_SEGMENT_COUNT; i++)
        hy_segment_clear(&hy_segments[i]);
    unreserve(call);
}
