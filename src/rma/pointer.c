#include "rma/pointer.h"

#include "boot/job.h"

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

halyard_p2p_level_t hy_gpu_access(hy_sym_offset_t location, int pe)
{
    return halyard_gpu_access(hy_regions[location.region].type, hy_node_rank(pe),
                              hy_job.p2p_levels);
}

void *hy_pointer_for_kernels(const char *call, const void *address, int pe)
{
    hy_sym_offset_t location;

    if (!hy_pe_exists(call, pe) || !hy_region_find(address, &location))
        return NULL;
    return hy_gpu_access(location, pe) != HALYARD_P2P_NONE ? hy_peer_address(location, pe) : NULL;
}
