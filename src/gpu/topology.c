#include "gpu/topology.h"

#include "boot/explain.h"
#include "boot/job.h"
#include "boot/ring.h"
#include "cuda/driver.h"
#include "gpu/p2p.h"
#include "gpu/p2p_trial.h"
#include "gpu/state.h"
#include "team/sync.h"
#include "util/gpus.h"
#include "util/settings.h"

#include <stdlib.h>
#include <string.h>

/* CU_DEVICE_ATTRIBUTE_MPS_ENABLED, which headers before CUDA 12.3 lack. */
#define ATTRIBUTE_MPS_ENABLED ((CUdevice_attribute)133)

static hy_gpu_id_t identify(const char *call, CUdevice device)
{
    CUuuid uuid;
    hy_gpu_id_t id;

    hy_cuda_check(call, "identify a GPU", hy_cuda.cuDeviceGetUuid_v2(&uuid, device));
    memcpy(&id, &uuid, sizeof id);
    return id;
}

static hy_gpu_view_t view_of(const char *call, int gpu)
{
    CUdevice device;
    hy_reason_t why;

    hy_cuda_check(call, "list the GPUs", hy_cuda.cuDeviceGet(&device, gpu));

    hy_gpu_view_t view = {.id = identify(call, device)};
    if (!hy_cuda_query_p2p(gpu, &view.is_reachable, &view.has_atomics, &why))
        hy_fatal(call, "%s", why.text);
    return view;
}

static hy_mps_t find_mps(void)
{
    int is_enabled;

    if (hy_cuda.cuDeviceGetAttribute(&is_enabled, ATTRIBUTE_MPS_ENABLED, hy_cuda_device) ==
        CUDA_SUCCESS)
        return is_enabled ? HY_MPS_ON : HY_MPS_OFF;
    return hy_oshrun_says_mps_is("on") ? HY_MPS_ON : HY_MPS_UNKNOWN;
}

static hy_gpu_info_t own_info(const char *call)
{
    hy_gpu_info_t info = {.id = identify(call, hy_cuda_device),
                          .multiprocessors =
                              hy_cuda_attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
                          .mps = find_mps(),
                          .scope = (unsigned char)hy_settings.gpu_scope,
                          .stream_wait = (unsigned char)hy_settings.stream_wait};

    hy_cuda_check(call, "measure the GPU's memory",
                  hy_cuda.cuDeviceTotalMem(&info.memory, hy_cuda_device));
    return info;
}

static hy_p2p_path_t path_to(int rank, const hy_gpu_info_t *node_infos, const hy_gpu_view_t *views,
                             int ngpus)
{
    const hy_gpu_info_t *own = &node_infos[hy_node.rank];

    if (rank != hy_node.rank && own->mps == HY_MPS_OFF &&
        hy_gpu_is_same(&own->id, &node_infos[rank].id) &&
        hy_job.p2p_levels[rank] == HALYARD_P2P_ATOMIC)
        return (hy_p2p_path_t){
            "loads, stores and atomics, because the GPU is the same, but in time "
            "slices; give each PE its own, or run nvidia-cuda-mps-control -d",
            true};
    return hy_explain_p2p_level(hy_job.p2p_levels[rank], &own->id, &node_infos[rank].id, views,
                                ngpus);
}

static void explain_p2p_levels(const char *call)
{
    const char **paths = hy_allocate(call, (size_t)hy_job.npes, sizeof *paths);

    for (int pe = 0; pe < hy_job.npes; pe++)
        paths[pe] = hy_node_rank(pe) < 0 ? "the proxy and the network, because the node is another"
                                         : hy_gpu.p2p_paths[hy_node_rank(pe)].text;
    hy_explain_paths(call, "GPU memory", paths);
    free(paths);
}

/* Sets hy_job.p2p_levels, and returns the lowest of them. `infos` are those of the host's PEs. */
static halyard_p2p_level_t find_p2p_levels(const char *call, const hy_gpu_info_t *infos, int ngpus)
{
    static const halyard_p2p_level_t allowed[] = {[HY_GPU_PEERS_AUTO] = HALYARD_P2P_ATOMIC,
                                                  [HY_GPU_PEERS_NO_ATOMICS] = HALYARD_P2P_MAPPED,
                                                  [HY_GPU_PEERS_NONE] = HALYARD_P2P_NONE};
    hy_gpu_info_t *node_infos = hy_allocate(call, (size_t)hy_node.size, sizeof *node_infos);
    hy_gpu_view_t *views = hy_allocate(call, (size_t)ngpus, sizeof *views);
    uint8_t *p2p_levels = hy_job.p2p_levels =
        hy_allocate(call, (size_t)hy_node.size, sizeof *p2p_levels);

    for (int gpu = 0; gpu < ngpus; gpu++)
        views[gpu] = view_of(call, gpu);
    for (int rank = 0; rank < hy_node.size; rank++)
        node_infos[rank] = infos[hy_host_rank(hy_node_pe(rank))];
    if (hy_sync_most(call, &hy_world, hy_settings.check) || hy_gpu.plan.has_several_gpus)
        hy_gpu_try_peers(call, node_infos, views, ngpus);

    halyard_p2p_level_t lowest =
        hy_choose_p2p_levels(node_infos, hy_node.size, views, ngpus, p2p_levels);
    for (int rank = 0; rank < hy_node.size; rank++)
        if (rank != hy_node.rank && p2p_levels[rank] > allowed[hy_settings.gpu_peers]) {
            p2p_levels[rank] = allowed[hy_settings.gpu_peers];
            lowest = hy_min(lowest, p2p_levels[rank]);
        }
    hy_gpu.p2p_paths = hy_allocate(call, (size_t)hy_node.size, sizeof *hy_gpu.p2p_paths);
    for (int rank = 0; rank < hy_node.size; rank++)
        hy_gpu.p2p_paths[rank] = path_to(rank, node_infos, views, ngpus);
    if (hy_settings.debug)
        explain_p2p_levels(call);
    free(views);
    free(node_infos);
    return lowest;
}

/* Every PE learns the levels between all pairs of its node, which decide what a team can do. */
static void gather_p2p_levels(const char *call)
{
    const size_t row = (size_t)hy_host.size, size = (size_t)hy_node.size;
    uint8_t *mine = hy_allocate(call, row + 1, row), *all = mine + row;

    memcpy(mine, hy_job.p2p_levels, size);
    hy_ring_allgather(call, mine, all, row);
    hy_gpu.node_p2p_levels = hy_allocate(call, size, size);
    for (size_t rank = 0; rank < size; rank++)
        memcpy(hy_gpu.node_p2p_levels + rank * size,
               all + (size_t)hy_host_rank(hy_node_pe((int)rank)) * row, size);
    free(mine);
}

/* Kernels' fast paths serve the first ranks of a node whose PEs are consecutive. */
static uint32_t ranks_with(halyard_p2p_level_t level)
{
    uint32_t ranks = 0;

    for (int rank = 0; rank < hy_node.size && rank < 32 && hy_node.stride == 1; rank++)
        ranks |= (uint32_t)(hy_job.p2p_levels[rank] >= level) << rank;
    return ranks;
}

void hy_gpu_detect_topology(const char *call, int ngpus)
{
    static const char *const mps_words[] = {
        [HY_MPS_OFF] = "without", [HY_MPS_ON] = "under", [HY_MPS_UNKNOWN] = "perhaps under"};
    const hy_gpu_info_t mine = own_info(call);
    hy_gpu_info_t *infos = hy_allocate(call, (size_t)hy_host.size, sizeof *infos);
    hy_gpu_plan_t *plan = &hy_gpu.plan;

    hy_ring_allgather(call, &mine, infos, sizeof mine);
    *plan = hy_plan_for_gpus(infos, hy_host.size);
    plan->capacity = hy_sync_least(call, &hy_world, plan->capacity);
    plan->multiprocessors = hy_sync_least(call, &hy_world, plan->multiprocessors);
    plan->system_scope |= hy_job.spans_nodes;

    const halyard_p2p_level_t own = find_p2p_levels(call, infos, ngpus);
    hy_gpu.lowest_p2p_level = hy_sync_least(call, hy_team_of(call, SHMEM_TEAM_SHARED), own);
    hy_gpu.has_mapped_nodes =
        hy_sync_agree(call, &hy_world, own >= HALYARD_P2P_MAPPED && !plan->waits_with_memops, NULL);
    hy_gpu.multiprocessors = (size_t)mine.multiprocessors;
    hy_gpu.multiprocessor_threads =
        (size_t)hy_cuda_attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
    hy_gpu.is_under_mps = mine.mps == HY_MPS_ON;
    hy_gpu.reads_pageable = hy_cuda_attribute(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS);
    hy_gpu.state.system_scope = plan->system_scope;
    hy_gpu.state.mapped_ranks = ranks_with(HALYARD_P2P_MAPPED);
    hy_gpu.state.atomic_ranks = ranks_with(HALYARD_P2P_ATOMIC);
    hy_gpu.state.has_limited_p2p = own < HALYARD_P2P_ATOMIC;
    hy_gpu.state.has_unmapped_peers = hy_gpu.state.has_limited_p2p || hy_job.spans_nodes;
    hy_gpu.state.node_is_mapped = hy_gpu.lowest_p2p_level >= HALYARD_P2P_MAPPED;
    hy_gpu.state.world_is_mapped = hy_gpu.state.node_is_mapped && !hy_job.spans_nodes;
    gather_p2p_levels(call);
    if (hy_settings.debug)
        hy_warn(call, "GPU %d, %s MPS; %s scope; streams wait with %s", hy_cuda_device,
                mps_words[mine.mps], hy_gpu.plan.system_scope ? "system" : "GPU",
                hy_gpu.plan.waits_with_memops ? "memory operations" : "kernels");
    free(infos);
}
