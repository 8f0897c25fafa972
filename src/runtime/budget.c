#include "runtime/budget.h"

#include "boot/ring.h"
#include "coll/barrier.h"
#include "memory/headroom.h"
#include "memory/host_heap.h"
#include "util/settings.h"

#include <stdlib.h>

/* Measuring is slow, so one result stands for this much more, or a share of the room. */
#define MOST_AHEAD (64 * HY_MIB)
enum { SHARE_AHEAD = 8 };

/* Page tables take 1/512 of a block in each PE that maps it, and the system needs some air. */
enum { SHARE_KEPT_FREE = 32 };

typedef struct {
    size_t owed; /* Promised by this PE's heap, and not yet taken from the system. */
    hy_headroom_t room;
} account_t;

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

/* What `room` leaves once the PEs in it have taken what they owe. False if it is too small. */
static bool spare_in(size_t room, size_t owed, size_t *spare)
{
    room -= room / SHARE_KEPT_FREE;
    *spare = hy_min(*spare, hy_saturating_subtract(room, owed));
    return owed <= room;
}

bool hy_budget_measure(const char *call, size_t more, size_t asked)
{
    const size_t npes = (size_t)hy_host.size;
    account_t *accounts = hy_allocate(call, npes, sizeof *accounts);
    size_t owed = 0, owed_in_cgroup = 0, spare = SIZE_MAX;
    hy_reason_t why;

    hy_heap_sweep(call, SHMEMX_SPACE_HOST);
    hy_barrier(call, &hy_world);

    const size_t untouched = hy_saturating_subtract(
        in_use() + hy_heap_used_by_teams(call, SHMEMX_SPACE_HOST), hy_host_heap_resident(call));
    const account_t mine = {hy_saturating_add(untouched, more), hy_headroom_measure("")};
    hy_ring_allgather(call, &mine, accounts, sizeof mine);
    for (size_t pe = 0; pe < npes; pe++) {
        owed = hy_saturating_add(owed, accounts[pe].owed);
        if (accounts[pe].room.cgroup == mine.room.cgroup)
            owed_in_cgroup = hy_saturating_add(owed_in_cgroup, accounts[pe].owed);
    }
    free(accounts);

    const bool machine_holds = spare_in(mine.room.on_machine, owed, &spare);
    const bool holds = machine_holds && spare_in(mine.room.in_cgroup, owed_in_cgroup, &spare);
    if (!holds)
        hy_fail(
            &why,
            "no room for %zu bytes on each of %zu PEs: the %s has %zu MiB free, and earlier "
            "blocks may still take %zu MiB on each; ask for less, run fewer PEs, or, if most of "
            "it stays untouched, set HALYARD_MEMORY_CHECK=off",
            asked, npes, machine_holds ? "job's cgroup" : "machine",
            (machine_holds ? mine.room.in_cgroup : mine.room.on_machine) / HY_MIB,
            hy_saturating_subtract(untouched, asked - more) / HY_MIB);
    if (!hy_sync_agree(call, &hy_world, holds, &why))
        return false;

    covered = in_use() + more +
              hy_sync_least(call, &hy_world, hy_min(MOST_AHEAD, spare / npes / SHARE_AHEAD));
    return true;
}
