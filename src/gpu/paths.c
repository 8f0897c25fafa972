/* Says how this PE's GPU reaches the GPU memory of others. */
#include "gpu/paths.h"

#include "boot/job.h"
#include "gpu/state.h"
#include "team/sync.h"
#include "util/gpus.h"

bool hy_gpu_explain_path(int pe, bool *is_mapped, hy_reason_t *path)
{
    const int rank = hy_node_rank(pe);

    *is_mapped = rank >= 0 && hy_job.p2p_levels[rank] != HALYARD_P2P_NONE;
    if (rank >= 0) {
        hy_fail(path, "%s", hy_gpu.p2p_paths[rank].text);
        return hy_gpu.p2p_paths[rank].is_slow;
    }
    hy_fail(path, "%s, because %s", hy_gpu.network.is_direct ? "UCX" : "pinned memory",
            hy_gpu.network.why);
    return hy_gpu.network.is_slow;
}

/* oshrun has either been asked to do without MPS, or has said that it must. */
static bool find_slow_path(hy_reason_t *why)
{
    for (int pe = 0; pe < hy_job.npes; pe++) {
        hy_reason_t path;
        bool is_mapped;

        if (hy_gpu_explain_path(pe, &is_mapped, &path) &&
            !(is_mapped && hy_oshrun_says_mps_is("off")))
            return !hy_fail(why, "the path to the GPU memory of PE %d is slow: %.300s", pe,
                            path.text);
    }
    return false;
}

void hy_gpu_warn_of_slow_path(const char *call)
{
    static bool has_warned;
    hy_reason_t why;

    has_warned |= !hy_sync_agree(call, &hy_world, has_warned || !find_slow_path(&why), &why);
}
