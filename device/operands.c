/* Checks of what streams and kernels are asked to reach. */
#include "attachment.h"

#include "core/check.h"
#include "core/job.h"
#include "kernels/launch.h"

void hy_gpu_enter(const char *call)
{
    hy_job_require(call);
    if (!hy_cuda_context)
        hy_fatal(call, HY_NOT_ATTACHED);
    hy_cuda_enter(call);
}

void hy_gpu_check_link(const char *call, int pe, halyard_link_t needed)
{
    if (hy_job.gpu_links[pe] == HALYARD_LINK_NONE)
        hy_fatal(call,
                 "this PE's GPU has no peer access to that of PE %d; let every PE see the job's "
                 "GPUs, or use SHMEMX_SPACE_PINNED",
                 pe);
    if (hy_job.gpu_links[pe] < needed)
        hy_fatal(
            call,
            "the link to the GPU of PE %d has no native atomics; use puts and SHMEM_SIGNAL_SET",
            pe);
}

hy_target_t hy_gpu_check_range(const char *call, const char *name, const void *address,
                               size_t bytes, int pe)
{
    const bool is_pinned = hy_is_in_heap(SHMEMX_SPACE_PINNED, address);

    hy_check_pe(call, pe, hy_job.npes);
    if (bytes == 0)
        return (hy_target_t){0};
    if (!is_pinned && !hy_is_on_gpu(address))
        hy_fatal(call,
                 "%s %p (%zu bytes) is not in the symmetric GPU heap or the pinned heap; allocate "
                 "it with shmemx_space_malloc(SHMEMX_SPACE_DEVICE, ...)",
                 name, address, bytes);
    if (!is_pinned)
        hy_gpu_check_link(call, pe, HALYARD_LINK_MAPPED);
    return (hy_target_t){(uintptr_t)hy_place_at(hy_check_symmetric(call, name, address, bytes), pe),
                         is_pinned};
}

hy_target_t hy_gpu_check_word(const char *call, const char *name, const void *address, size_t size,
                              int pe)
{
    const hy_target_t word = hy_gpu_check_range(call, name, address, size, pe);

    hy_check_aligned(call, name, address, size);
    return word;
}

hy_target_t hy_gpu_check_atomic(const char *call, const char *name, const void *address,
                                size_t size, int pe)
{
    const hy_target_t word = hy_gpu_check_word(call, name, address, size, pe);

    if (word.is_pinned)
        hy_fatal(call,
                 "%s %p is in the pinned heap, where a GPU has no atomics; allocate it in "
                 "SHMEMX_SPACE_DEVICE, or use puts and SHMEM_SIGNAL_SET",
                 name, address);
    hy_gpu_check_link(call, pe, HALYARD_LINK_ATOMIC);
    return word;
}

/* Memory that a graph will allocate is unknown to the driver while the graph is captured. */
void hy_gpu_check_local(const char *call, const char *name, const void *address, CUstream stream)
{
    hy_check_local(call, name, address);
    if (!hy_is_on_gpu(address) && !hy_gpu.reads_pageable && !hy_cuda_knows(address) &&
        !hy_is_capturing(call, stream))
        hy_fatal(call,
                 "%s %p is host memory that the GPU cannot address; use GPU memory or "
                 "SHMEMX_SPACE_PINNED",
                 name, address);
}

void hy_gpu_reject_overlap(const char *call, const void *dest, const void *source)
{
    hy_fatal(call,
             "results at dest %p would land on source %p while it is read; pass separate arrays",
             dest, source);
}
