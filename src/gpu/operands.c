#include "gpu/operands.h"

#include "boot/job.h"
#include "cuda/operand.h"
#include "gpu/launch.h"
#include "gpu/state.h"
#include "rma/check.h"

hy_target_t hy_gpu_check_operand(const char *call, const char *name, const void *address,
                                 size_t bytes, int pe, unsigned use)
{
    hy_check_pe(call, pe, hy_job.npes);
    if (bytes == 0)
        return (hy_target_t){0};

    const hy_sym_offset_t location = hy_check_range(call, name, address, bytes, !(use & HY_WRITES));
    if (use & HY_ON_WORD)
        hy_check_aligned(call, name, address, bytes);

    const bool is_pinned = location.region == SHMEMX_SPACE_PINNED;
    const int rank = hy_node_rank(pe);
    const halyard_p2p_level_t level = rank < 0                            ? HALYARD_P2P_NONE
                                      : hy_sym_offset_is_on_gpu(location) ? hy_job.p2p_levels[rank]
                                      : is_pinned                         ? HALYARD_P2P_MAPPED
                                                                          : HALYARD_P2P_NONE;
    if (level < ((use & HY_ATOMICALLY) == HY_ATOMICALLY ? HALYARD_P2P_ATOMIC : HALYARD_P2P_MAPPED))
        return (hy_target_t){.by_proxy = true};
    return (hy_target_t){(uintptr_t)hy_peer_address(location, pe), is_pinned, false};
}

/* Memory that a graph will allocate is unknown to the driver while the graph is captured. */
bool hy_gpu_can_address(const char *call, const char *name, const void *address, CUstream stream,
                        hy_reason_t *why)
{
    return hy_is_on_gpu(address) || hy_gpu.reads_pageable || hy_cuda_knows(address) ||
           hy_is_capturing(call, stream) ||
           hy_fail(why,
                   "%s %p is host memory that the GPU cannot address; use GPU memory or "
                   "SHMEMX_SPACE_PINNED",
                   name, address);
}

void hy_gpu_check_local(const char *call, const char *name, const void *address, CUstream stream)
{
    hy_reason_t why;

    hy_check_local(call, name, address);
    if (!hy_gpu_can_address(call, name, address, stream, &why))
        hy_fatal(call, "%s", why.text);
}

void hy_gpu_reject_overlap(const char *call, const void *dest, const void *source)
{
    hy_fatal(call,
             "results at dest %p would overwrite source %p while it is read; pass separate arrays",
             dest, source);
}
