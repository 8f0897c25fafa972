#include "core/pointer.h"

#include "core/job.h"
#include "memory/segment.h"

#include <halyard/device/layout.h>

bool hy_pe_exists(const char *call, int pe)
{
    hy_job_require(call);
    return pe >= 0 && pe < hy_job.npes;
}

bool hy_is_accessible(const char *call, const void *address, int pe)
{
    hy_place_t place;

    return hy_pe_exists(call, pe) && hy_segment_find(address, &place) &&
           (place.segment != SHMEMX_SPACE_DEVICE || hy_job.gpu_links[pe] != HALYARD_LINK_NONE);
}

void *hy_pointer_for_cpu(const char *call, const void *address, int pe)
{
    hy_place_t place;

    if (!hy_pe_exists(call, pe) || !hy_segment_find(address, &place) ||
        place.segment == SHMEMX_SPACE_DEVICE)
        return NULL;
    if (pe == hy_job.pe)
        return (void *)address;
    return hy_place_is_mapped(place, pe) ? hy_place_at(place, pe) : NULL;
}

void *hy_pointer_for_kernels(const char *call, const void *address, int pe)
{
    hy_place_t place;

    if (!hy_is_accessible(call, address, pe) || !hy_segment_find(address, &place))
        return NULL;
    return place.segment == SHMEMX_SPACE_DEVICE || place.segment == SHMEMX_SPACE_PINNED
               ? hy_place_at(place, pe)
               : NULL;
}
