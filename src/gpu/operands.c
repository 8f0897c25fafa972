/* Checks of what streams and kernels are asked to reach. */
#include "gpu/attachment.h"

#include "boot/job.h"
#include "gpu/launch.h"
#include "rma/check.h"

void hy_gpu_enter(const char *call)
{
    hy_job_require(call);
    if (!hy_cuda_context)
        hy_fatal(call, HY_NOT_ATTACHED);
    hy_cuda_enter(call);
}

hy_target_t hy_gpu_check_operand(const char *call, const char *name, const void *address,
                                 size_t bytes, int pe, unsigned use)
{
    hy_check_pe(call, pe, hy_job.npes);
    if (bytes == 0)
        return (hy_target_t){0};

    const hy_place_t place = hy_check_range(call, name, address, bytes, !(use & HY_WRITES));
    if (use & HY_ON_WORD)
        hy_check_aligned(call, name, address, bytes);

    const bool is_pinned = place.segment == SHMEMX_SPACE_PINNED;
    const int rank = hy_node_rank(pe);
    const halyard_link_t link = rank < 0                    ? HALYARD_LINK_NONE
                                : hy_place_is_on_gpu(place) ? hy_job.gpu_links[rank]
                                : is_pinned                 ? HALYARD_LINK_MAPPED
                                                            : HALYARD_LINK_NONE;
    if (link < ((use & HY_ATOMICALLY) == HY_ATOMICALLY ? HALYARD_LINK_ATOMIC : HALYARD_LINK_MAPPED))
        return (hy_target_t){.by_proxy = true};
    return (hy_target_t){(uintptr_t)hy_place_at(place, pe), is_pinned, false};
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
             "results at dest %p would land on source %p while it is read; pass separate arrays",
             dest, source);
}
