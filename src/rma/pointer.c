#include "rma/pointer.h"

#include "boot/job.h"
#include "memory/region.h"

#include <halyard/device/layout.h>

bool hy_pe_exists(const char *call, int pe)
{
    hy_job_require(call);
    return pe >= 0 && pe < hy_job.npes;
}

bool hy_is_accessible(const char *call, const void *address, int pe)
{
    hy_sym_offset_t location;

    return hy_pe_exists(call, pe) && hy_region_find(address, &location);
}

void *hy_pointer_for_cpu(const char *call, const void *address, int pe)
{
    hy_sym_offset_t location;

    if (!hy_pe_exists(call, pe) || !hy_region_find(address, &location) ||
        hy_sym_offset_is_on_gpu(location))
        return NULL;
    if (pe == hy_job.pe)
        return (void *)address;
    return hy_sym_offset_is_mapped(location, pe) ? hy_peer_address(location, pe) : NULL;
}

void *hy_pointer_for_kernels(const char *call, const void *address, int pe)
{
    hy_sym_offset_t location;

    if (!hy_pe_exists(call, pe) || !hy_region_find(address, &location) || hy_node_rank(pe) < 0)
        return NULL;
    return location.region == SHMEMX_SPACE_PINNED ||
                   (hy_sym_offset_is_on_gpu(location) &&
                    hy_job.p2p_levels[hy_node_rank(pe)] != HALYARD_P2P_NONE)
               ? hy_peer_address(location, pe)
               : NULL;
}
