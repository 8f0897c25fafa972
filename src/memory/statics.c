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
    hy_region_t *region = &hy_regions[HY_REGION_CONSTANT];

    region->base = image->constants;
    hy_region_lay_out(region, image->constants, 0, true);
    hy_region_set_size(region, image->constant_bytes);
}

void hy_statics_open(const char *call, hy_statics_t mode, bool same_constants)
{
    const hy_image_t *image = hy_image_capture();

    if (mode == HY_STATICS_MAPPED)
        hy_memfd_map_all(call, &(hy_memfd_t){image->fd, image->bytes}, 1, reservation);
    else
        unreserve(call);
    for (int i = 0; i < image->nparts && mode != HY_STATICS_DIFFER; i++) {
        hy_region_t *region = &hy_regions[HY_REGION_STATIC + i];

        region->base = image->parts[i].start;
        if (mode == HY_STATICS_MAPPED)
            hy_region_lay_out(region, reservation + image->parts[i].offset, image->bytes, true);
        hy_region_set_size(region, image->parts[i].bytes);
    }
    if (mode != HY_STATICS_DIFFER && same_constants)
        open_constants(image);
}

void hy_statics_close(const char *call)
{
    for (int i = HY_REGION_STATIC; i <= HY_REGION_CONSTANT; i++)
        hy_region_clear(&hy_regions[i]);
    unreserve(call);
}
