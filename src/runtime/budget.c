#include "runtime/budget.h"

#include "boot/ring.h"
#include "coll/barrier.h"
#include "memory/headroom.h"
#include "memory/host_heap.h"
#include "util/settings.h"

#include <stdlib.h>

/* Measuring is slow, so one result covers this much more allocation, or a share of the headroom. */
#define MOST_AHEAD (64 * HY_MIB)
enum { SHARE_AHEAD = 8 };

/* Page tables take 1/512 of a block in each PE that maps it, and the system needs a reserve. */
enum { SHARE_KEPT_FREE = 32 };

typedef struct {
    size_t committed; /* Allocated in this PE's heap, but not yet touched. */
    hy_headroom_t headroom;
} usage_t;

static size_t covered;

static size_t in_use(void)
{
    return hy_heaps[SHMEMX_SPACE_HOST].symmetric.used_bytes;
}

bool hy_budget_covers(size_t more)
{
    return hy_settings.memory_check == HY_MEMORY_CHECK_OFF ||
           hy_saturating_add(in_use(), more) <= covered;
}

void hy_budget_forget(void)
{
    covered = 0;
}

/* Lowers `spare` to what is left once the committed pages are touched. False if they do not fit. */
static bool spare_in(size_t headroom, size_t committed, size_t *spare)
{
    headroom -= headroom / SHARE_KEPT_FREE;
    *spare = hy_min(*spare, hy_saturating_subtract(headroom, committed));
    return committed <= headroom;
}

bool hy_budget_measure(const char *call, size_t more, size_t asked)
{
    const size_t npes = (size_t)hy_host.size;
    usage_t *usages = hy_allocate(call, npes, sizeof *usages);
    size_t committed = 0, committed_in_cgroup = 0, spare = SIZE_MAX;
    hy_reason_t why;

    hy_heap_sweep(call, SHMEMX_SPACE_HOST);
    hy_barrier(call, &hy_world);

    const size_t untouched = hy_saturating_subtract(
        in_use() + hy_heap_used_by_teams(call, SHMEMX_SPACE_HOST), hy_host_heap_resident(call));
    const usage_t mine = {hy_saturating_add(untouched, more), hy_headroom_measure("")};
    hy_ring_allgather(call, &mine, usages, sizeof mine);
    for (size_t pe = 0; pe < npes; pe++) {
        committed = hy_saturating_add(committed, usages[pe].committed);
        if (usages[pe].headroom.cgroup == mine.headroom.cgroup)
            committed_in_cgroup = hy_saturating_add(committed_in_cgroup, usages[pe].committed);
    }
    free(usages);

    const bool machine_holds = spare_in(mine.headroom.on_machine, committed, &spare);
    const bool holds =
        machine_holds && spare_in(mine.headroom.in_cgroup, committed_in_cgroup, &spare);
    if (!holds)
        hy_fail(
            &why,
            "no room for %zu bytes on each of %zu PEs: the %s has %zu MiB free, and earlier "
            "blocks may still take %zu MiB on each; ask for less, run fewer PEs, or, if most of "
            "it stays untouched, set HALYARD_MEMORY_CHECK=off",
            asked, npes, machine_holds ? "job's cgroup" : "machine",
            (machine_holds ? mine.headroom.in_cgroup : mine.headroom.on_machine) / HY_MIB,
            hy_saturating_subtract(untouched, asked - more) / HY_MIB);
    if (!hy_sync_agree(call, &hy_world, holds, &why))
        return false;

    covered = in_use() + more +
              hy_sync_least(call, &hy_world, hy_min(MOST_AHEAD, spare / npes / SHARE_AHEAD));
    return true;
}
