#include "runtime/paths.h"

#include "boot/explain.h"
#include "boot/job.h"
#include "gpu/gpu.h"
#include "rma/transports.h"
#include "team/sync.h"

#include <stdio.h>

void halyard_describe_path(shmemx_space_t space, int pe, halyard_path_t *path)
{
    const bool is_remote = hy_node_rank(pe) < 0;
    hy_reason_t host, gpu;
    bool is_mapped = true;

    hy_job_require(__func__);
    path->is_slow = hy_explain_host_path(pe, &host) ||
                    (is_remote && hy_transports_explain_network(__func__, pe, &host));
    snprintf(path->why, sizeof path->why, "%s", host.text);
    if (space == SHMEMX_SPACE_DEVICE) {
        path->is_slow |= hy_gpu_explain_path(pe, &is_mapped, &gpu);
        snprintf(path->why, sizeof path->why, "%s%s%s", gpu.text, is_remote ? "; then " : "",
                 is_remote ? host.text : "");
    }
    path->kind = is_remote   ? HALYARD_PATH_REMOTE
                 : is_mapped ? HALYARD_PATH_MAPPED
                             : HALYARD_PATH_UNMAPPED;
}

static bool find_slow_path(const char *call, hy_reason_t *why)
{
    hy_reason_t path;

    for (int rank = 0; rank < hy_host.size; rank++)
        if (hy_explain_host_path(hy_host.pes[rank], &path))
            return !hy_fail(why, "the path to PE %d is slow: %.300s", hy_host.pes[rank], path.text);
    return hy_transports_have_slow_path(call, why);
}

void hy_warn_of_slow_path(const char *call)
{
    hy_reason_t why;

    if (hy_job.spans_nodes)
        (void)hy_sync_agree(call, &hy_world, hy_job_has_run() || !find_slow_path(call, &why), &why);
}
