#include "gpu/p2p.h"

#include "util/settings.h"

static bool is_same(const hy_gpu_id_t *a, const hy_gpu_id_t *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

static const hy_gpu_view_t *view_of(const hy_gpu_id_t *id, const hy_gpu_view_t *views, int nviews)
{
    for (const hy_gpu_view_t *view = views; view < views + nviews; view++)
        if (is_same(&view->id, id))
            return view;
    return NULL;
}

/* The driver cannot map the memory of a GPU that it hides. */
static halyard_p2p_level_t link_to(const hy_gpu_id_t *id, const hy_gpu_view_t *views, int nviews)
{
    const hy_gpu_view_t *view = view_of(id, views, nviews);

    if (!view || !view->is_reachable)
        return HALYARD_P2P_NONE;
    return view->has_atomics ? HALYARD_P2P_ATOMIC : HALYARD_P2P_MAPPED;
}

const char *hy_explain_p2p_level(halyard_p2p_level_t link, const hy_gpu_id_t *own,
                                 const hy_gpu_id_t *other, const hy_gpu_view_t *views, int nviews)
{
    if (link < link_to(other, views, nviews))
        return link == HALYARD_P2P_NONE
                   ? "the proxy, because of HALYARD_GPU_PEERS"
                   : "loads and stores, and the proxy for atomics, because of HALYARD_GPU_PEERS";
    if (link == HALYARD_P2P_ATOMIC)
        return is_same(own, other) ? "loads, stores and atomics, because the GPU is the same"
                                   : "loads, stores and atomics, because the GPUs have peer access";
    if (link == HALYARD_P2P_MAPPED)
        return "loads and stores, and the proxy for atomics, because the GPUs' link has none";
    return view_of(other, views, nviews) ? "the proxy, because the GPUs have no peer access"
                                         : "the proxy, because that GPU is hidden; let each PE see "
                                           "all in CUDA_VISIBLE_DEVICES";
}

halyard_p2p_level_t hy_choose_p2p_levels(const hy_gpu_info_t *cards, int npes,
                                         const hy_gpu_view_t *views, int nviews,
                                         uint8_t *p2p_levels)
{
    halyard_p2p_level_t weakest = HALYARD_P2P_ATOMIC;

    for (int pe = 0; pe < npes; pe++) {
        const halyard_p2p_level_t link = link_to(&cards[pe].id, views, nviews);

        p2p_levels[pe] = (uint8_t)link;
        weakest = link < weakest ? link : weakest;
    }
    return weakest;
}

/*
 * Under MPS the PEs on one GPU run side by side; else each in turn has all of it. MPS may limit
 * each to a part of the GPU, but those parts can overlap.
 */
static size_t share_of(const hy_gpu_info_t *card, size_t sharers)
{
    return hy_max((size_t)card->multiprocessors / (card->under_mps ? sharers : 1), 1);
}

hy_gpu_plan_t hy_plan_for_gpus(const hy_gpu_info_t *cards, int npes)
{
    hy_gpu_plan_t plan = {.capacity = SIZE_MAX, .multiprocessors = SIZE_MAX};

    for (const hy_gpu_info_t *card = cards; card < cards + npes; card++) {
        size_t sharers = 1;

        for (const hy_gpu_info_t *other = cards; other < cards + npes; other++)
            sharers += other != card && is_same(&card->id, &other->id);
        plan.is_time_sliced |= sharers > 1 && !card->under_mps;
        plan.capacity = hy_min(plan.capacity, card->memory);
        plan.multiprocessors = hy_min(plan.multiprocessors, share_of(card, sharers));
        plan.system_scope |= card->scope == HY_SCOPE_SYSTEM || sharers < (size_t)npes;
    }

    /* Barriers only meet if all PEs wait alike, so the setting of the host's first holds. */
    plan.waits_with_memops = cards[0].stream_wait == HY_STREAM_WAIT_AUTO
                                 ? plan.is_time_sliced
                                 : cards[0].stream_wait == HY_STREAM_WAIT_MEMOP;
    return plan;
}
