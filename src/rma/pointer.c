#include "rma/pointer.h"

#include "boot/job.h"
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

    return hy_pe_exists(call, pe) && hy_segment_find(address, &place);
}

void *hy_pointer_for_cpu(const char *call, const void *address, int pe)
{
    hy_place_t place;

    if (!hy_pe_exists(call, pe) || !hy_segment_find(address, &place) || hy_place_is_on_gpu(place))
        return NULL;
    if (pe == hy_job.pe)
        return (void *)address;
    return hy_place_is_mapped(place, pe) ? hy_place_at(place, pe) : NULL;
}

void *hy_pointer_for_kernels(const char *call, const void *address, int pe)
{
    hy_place_t place;

    if (!hy_pe_exists(call, pe) || !hy_segment_find(address, &place) || hy_node_rank(pe) < 0)
        return NULL;
    return place.segment == SHMEMX_SPACE_PINNED ||
                   (hy_place_is_on_gpu(place) &&
                    hy_job.gpu_links[hy_node_rank(pe)] != HALYARD_LINK_NONE)
               ? hy_place_at(place, pe)
               : NULL;
}
