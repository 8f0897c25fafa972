#include "gpu/p2p_trial.h"

#include "boot/job.h"
#include "boot/ring.h"
#include "cuda/driver_copy.h"
#include "cuda/mapping.h"
#include "memory/heap.h"
#include "util/settings.h"

#include <unistd.h>

typedef struct {
    const hy_gpu_info_t *node_infos;
    hy_gpu_view_t *views;
    int nviews;
    hy_mappings_t mappings;
    char *own, *peers; /* A page each. The first word of a PE's page is its mark. */
} trial_t;

static uint64_t mark_of(int pe)
{
    return hy_mix(1, (uint64_t)pe);
}

/* The first copy crosses the link, which a copy straight to the host would not. */
static bool can_read(const char *call, trial_t *trial, int pe, int fd, hy_reason_t *why)
{
    const char *action = "read a PE's GPU memory";
    char *copy = trial->own + sizeof(uint64_t);
    uint64_t mark = 0;

    if (!hy_cuda_map_peer(call, &trial->mappings, trial->peers, HY_HEAP_PAGE, fd, why))
        return false;

    const bool is_read =
        hy_cuda_try(why, action, hy_driver_copy(copy, trial->peers, sizeof mark)) &&
        hy_cuda_try(why, action, hy_driver_copy(&mark, copy, sizeof mark));
    hy_cuda_unmap_to(call, &trial->mappings, trial->mappings.count - 1);
    return is_read && (mark == mark_of(pe) || hy_fail(why, "its GPU memory reads wrongly"));
}

/* A PE that could not make its page sends none. It then fails to make its heap, and says why. */
static void try_peer(const char *call, int pe, int fd, void *context)
{
    trial_t *trial = context;
    const int rank = hy_node_rank(pe);
    hy_reason_t why;

    if (rank < 0 || rank == hy_node.rank || fd < 0 || trial->mappings.count == 0)
        return;
    for (hy_gpu_view_t *view = trial->views; view < trial->views + trial->nviews; view++) {
        if (!hy_gpu_is_same(&view->id, &trial->node_infos[rank].id) || !view->is_reachable ||
            can_read(call, trial, pe, fd, &why))
            continue;
        if (hy_gpu_is_same(&view->id, &trial->node_infos[hy_node.rank].id))
            hy_fatal(call, "cannot reach PE %d, which has the same GPU: %s", pe, why.text);
        if (hy_settings.debug)
            hy_warn(call, "no peer access to PE %d: %s", pe, why.text);
        view->has_failed = true;
    }
}

void hy_gpu_try_peers(const char *call, const hy_gpu_info_t *node_infos, hy_gpu_view_t *views,
                      int nviews)
{
    trial_t trial = {.node_infos = node_infos, .views = views, .nviews = nviews};
    const uint64_t mark = mark_of(hy_job.pe);
    CUdeviceptr pages;
    hy_reason_t why;
    int fd = -1;

    hy_cuda_enter(call);
    hy_cuda_check(call, "reserve GPU addresses (see ulimit -v)",
                  hy_cuda.cuMemAddressReserve(&pages, 2 * HY_HEAP_PAGE, HY_HEAP_PAGE, 0, 0));
    trial.own = (char *)(uintptr_t)pages;
    trial.peers = trial.own + HY_HEAP_PAGE;
    if (hy_settings.gpu_peers != HY_GPU_PEERS_NONE &&
        hy_cuda_map_new(call, &trial.mappings, trial.own, HY_HEAP_PAGE, &why)) {
        hy_cuda_upload(call, pages, &mark, sizeof mark);
        (void)hy_cuda_export(call, trial.own, &fd, &why);
    }
    hy_ring_share(call, fd, try_peer, &trial);
    if (fd >= 0)
        hy_check_system(call, "close a descriptor", close(fd));
    hy_cuda_unmap_to(call, &trial.mappings, 0);
    hy_cuda_check(call, "release GPU addresses", hy_cuda.cuMemAddressFree(pages, 2 * HY_HEAP_PAGE));
    hy_cuda_leave(call);
}
