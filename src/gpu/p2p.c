#include "gpu/p2p.h"

#include "util/settings.h"

bool hy_gpu_is_same(const hy_gpu_id_t *a, const hy_gpu_id_t *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

static const hy_gpu_view_t *view_of(const hy_gpu_id_t *id, const hy_gpu_view_t *views, int nviews)
{
    for (const hy_gpu_view_t *view = views; view < views + nviews; view++)
        if (hy_gpu_is_same(&view->id, id))
            return view;
    return NULL;
}

/* The driver cannot map the memory of a GPU that it hides. */
static halyard_p2p_level_t p2p_level_to(const hy_gpu_id_t *id, const hy_gpu_view_t *views,
                                        int nviews)
{
    const hy_gpu_view_t *view = view_of(id, views, nviews);

    if (!view || !view->is_reachable || view->has_failed)
        return HALYARD_P2P_NONE;
    return view->has_atomics ? HALYARD_P2P_ATOMIC : HALYARD_P2P_MAPPED;
}

static const char *explain_level(halyard_p2p_level_t level, const hy_gpu_id_t *own,
                                 const hy_gpu_id_t *other, const hy_gpu_view_t *views, int nviews)
{
    if (level < p2p_level_to(other, views, nviews))
        return level == HALYARD_P2P_NONE
                   ? "the proxy, because of HALYARD_GPU_PEERS"
                   : "loads and stores, and the proxy for atomics, because of HALYARD_GPU_PEERS";
    if (level == HALYARD_P2P_ATOMIC)
        return hy_gpu_is_same(own, other)
                   ? "loads, stores and atomics, because the GPU is the same"
                   : "loads, stores and atomics, because the GPUs have peer access";
    if (level == HALYARD_P2P_MAPPED)
        return "loads and stores, and the proxy for atomics, because the GPUs' link has none";
    return "the proxy, because the GPUs have no peer access; see nvidia-smi topo -p2p r";
}

hy_p2p_path_t hy_explain_p2p_level(halyard_p2p_level_t level, const hy_gpu_id_t *own,
                                   const hy_gpu_id_t *other, const hy_gpu_view_t *views, int nviews)
{
    const hy_gpu_view_t *view = view_of(other, views, nviews);

    if (!view)
        return (hy_p2p_path_t){"the proxy, because that GPU is hidden; let each PE see all of its "
                               "node's, in CUDA_VISIBLE_DEVICES and with srun --gpu-bind=none",
                               true};
    if (view->has_failed)
        return (hy_p2p_path_t){"the proxy, because a trial of peer access failed; check the IOMMU "
                               "and PCIe ACS, or the fabric manager",
                               true};
    return (hy_p2p_path_t){explain_level(level, own, other, views, nviews), false};
}

halyard_p2p_level_t hy_choose_p2p_levels(const hy_gpu_info_t *infos, int npes,
                                         const hy_gpu_view_t *views, int nviews,
                                         uint8_t *p2p_levels)
{
    halyard_p2p_level_t lowest = HALYARD_P2P_ATOMIC;

    for (int pe = 0; pe < npes; pe++) {
        const halyard_p2p_level_t level = p2p_level_to(&infos[pe].id, views, nviews);

        p2p_levels[pe] = (uint8_t)level;
        lowest = level < lowest ? level : lowest;
    }
    return lowest;
}

/*
 * Returns how many SMs a PE can count on. Under MPS, the PEs on one GPU run side by side. Otherwise
 * each has the whole GPU during its time slice. MPS may limit each PE to a part of the GPU, but
 * those parts can overlap.
 */
static size_t share_of(const hy_gpu_info_t *info, size_t sharers)
{
    return hy_max((size_t)info->multiprocessors / (info->mps == HY_MPS_OFF ? 1 : sharers), 1);
}

hy_gpu_plan_t hy_plan_for_gpus(const hy_gpu_info_t *infos, int npes)
{
    hy_gpu_plan_t plan = {.capacity = SIZE_MAX, .multiprocessors = SIZE_MAX};

    for (const hy_gpu_info_t *info = infos; info < infos + npes; info++) {
        size_t sharers = 1;

        for (const hy_gpu_info_t *other = infos; other < infos + npes; other++)
            sharers += other != info && hy_gpu_is_same(&info->id, &other->id);
        plan.is_shared |= sharers > 1;
        plan.is_time_sliced |= sharers > 1 && info->mps != HY_MPS_ON;
        plan.capacity = hy_min(plan.capacity, info->memory);
        plan.multiprocessors = hy_min(plan.multiprocessors, share_of(info, sharers));
        plan.has_several_gpus |= sharers < (size_t)npes;
        plan.system_scope |= info->scope == HY_SCOPE_SYSTEM || plan.has_several_gpus;
    }

    /* A barrier only works if all PEs wait alike, so the setting of the host's first PE decides. */
    plan.waits_with_memops = infos[0].stream_wait == HY_STREAM_WAIT_AUTO
                                 ? plan.is_time_sliced
                                 : infos[0].stream_wait == HY_STREAM_WAIT_MEMOP;
    return plan;
}
