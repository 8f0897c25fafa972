#include "boot/explain.h"

#include "boot/job.h"
#include "boot/placement.h"
#include "util/error.h"
#include "util/settings.h"
#include "util/system.h"
#include "util/topology.h"

#include <hwloc.h>
#include <stdlib.h>
#include <unistd.h>

void hy_explain_paths(const char *call, const char *memory, const char *const *paths)
{
    hwloc_bitmap_t printed = hwloc_bitmap_alloc(), same = hwloc_bitmap_alloc();
    const char *action = "list PEs";
    char list[200];

    hy_check_system(call, action, printed && same ? 0 : -1);
    for (int first = 0; first < hy_job.npes; first++) {
        if (!paths[first] || first == hy_job.pe || hwloc_bitmap_isset(printed, (unsigned)first))
            continue;
        hwloc_bitmap_zero(same);
        for (int pe = first; pe < hy_job.npes; pe++)
            if (paths[pe] == paths[first] && pe != hy_job.pe)
                hy_check_system(call, action, hwloc_bitmap_set(same, (unsigned)pe));
        hy_check_system(call, action, hwloc_bitmap_or(printed, printed, same));

        const bool is_cut = hwloc_bitmap_list_snprintf(list, sizeof list, same) >= (int)sizeof list;
        hy_warn(call, "to the %s of PE%s %s%s: %s", memory,
                hwloc_bitmap_weight(same) > 1 ? "s" : "", list, is_cut ? "..." : "", paths[first]);
    }
    hwloc_bitmap_free(printed);
    hwloc_bitmap_free(same);
}

static const char misplaced[] =
    "the network, because this host's PE numbers have no one stride; place PEs in blocks";

static const char *path_to(int pe)
{
    if (hy_node_rank(pe) >= 0)
        return "loads and stores, because the node is the same";
    if (hy_host_rank(pe) < 0)
        return "the network, because the host is another";
    if (hy_settings.pes_per_node > 0 && hy_settings.pes_per_node < (size_t)hy_host.size)
        return "the network, because HALYARD_PES_PER_NODE divides this host";
    return misplaced;
}

bool hy_explain_host_path(int pe, hy_reason_t *path)
{
    hy_fail(path, "%s", path_to(pe));
    return path_to(pe) == misplaced;
}

static void explain_binding(const char *call)
{
    const cpu_set_t *mine = &hy_job.processors[hy_host.rank];
    const int sharers = hy_count_sharers(hy_host.rank, hy_host.size, hy_job.processors);

    hy_warn(call, "runs on %s, on processors %s of %ld, which it shares with %d other PE%s",
            hy_host_name().text, hy_processors_list(mine).text, sysconf(_SC_NPROCESSORS_ONLN),
            sharers, sharers == 1 ? "" : "s");
}

void hy_explain_placement(const char *call)
{
    const char **paths = hy_allocate(call, (size_t)hy_job.npes, sizeof *paths);

    explain_binding(call);
    for (int pe = 0; pe < hy_job.npes; pe++)
        paths[pe] = path_to(pe);
    hy_explain_paths(call, "host memory", paths);
    free(paths);
}
