/* Checks of what streams and kernels are asked to reach. */
#include "attachment.h"

#include "core/check.h"
#include "core/job.h"
#include "cuda/engine.h"
#include "kernels/launch.h"

void hy_gpu_enter(const char *call)
{
    hy_job_require(call);
    if (!hy_cuda_context)
        hy_fatal(
            call,
            "no GPU is attached; allocate GPU memory with shmemx_space_malloc first, and check "
            "that it is not NULL");
    hy_cuda_enter(call);
}

void hy_gpu_reject_address(const char *call, const char *name, const void *address, size_t bytes)
{
    hy_place_t place;

    if (hy_segment_find(address, &place) && place.segment == SHMEMX_SPACE_DEVICE)
        hy_check_symmetric(call, name, address, bytes);
    hy_fatal(call,
             "%s %p (%zu bytes) is not in the symmetric GPU heap; allocate it with "
             "shmemx_space_malloc(SHMEMX_SPACE_DEVICE, ...)",
             name, address, bytes);
}

static bool is_in_gpu_heap(const void *address, size_t bytes)
{
    const hy_segment_t *heap = &hy_segments[SHMEMX_SPACE_DEVICE];

    return hy_segment_holds(heap, hy_segment_offset(heap, address), bytes);
}

void *hy_gpu_check_target(const char *call, const char *name, const void *address, size_t bytes,
                          int pe)
{
    hy_check_pe(call, pe, hy_job.npes);
    if (bytes > 0 && !is_in_gpu_heap(address, bytes))
        hy_gpu_reject_address(call, name, address, bytes);
    return (void *)halyard_peer_address(&hy_gpu.state, (uintptr_t)address, pe);
}

uint64_t hy_gpu_check_word(const char *call, const char *name, const uint64_t *address, int pe)
{
    const void *target = hy_gpu_check_target(call, name, address, sizeof *address, pe);

    hy_check_word(call, name, address, sizeof *address);
    return (uintptr_t)target;
}

/* Memory that a graph will allocate is unknown to the driver while the graph is captured. */
void hy_gpu_check_local(const char *call, const char *name, const void *address, CUstream stream)
{
    hy_check_local(call, name, address);
    if (!is_in_gpu_heap(address, 1) && !hy_gpu.reads_pageable && !hy_cuda_knows(address) &&
        !hy_is_capturing(call, stream))
        hy_fatal(call,
                 "%s %p is host memory that the GPU cannot address; use GPU memory or "
                 "SHMEMX_SPACE_PINNED",
                 name, address);
}

void hy_gpu_check_atomics(const char *call, int pe)
{
    if (!hy_gpu.state.peer_atomics && pe != hy_job.pe)
        hy_fatal(call,
                 "the links between the job's GPUs have no native atomics, so PE %d's GPU memory "
                 "cannot take one; use puts and SHMEM_SIGNAL_SET",
                 pe);
}

hy_team_t *hy_gpu_team_of(const char *call, shmem_team_t handle)
{
    hy_team_t *team = hy_team_of(call, handle);

    if (!hy_team_is_predefined(team))
        hy_fatal(call, "kernels and streams cannot use a team from a split, or its contexts; pass "
                       "SHMEM_TEAM_WORLD, or make the call from the CPU");
    return team;
}
