/*
 * Each PE has a table at the same offset of its host heap. A member takes an entry of its own
 * table, publishes there an ID that follows from the list and the tag, and searches the tables of
 * its node team for that ID. The entry's sync block then serves the temporary team.
 */
#include "team/rendezvous.h"

#include "boot/job.h"
#include "diag/wait_record.h"
#include "memory/heap.h"
#include "team/sync.h"
#include "util/thread.h"

#include <inttypes.h>

enum { ENTRIES = 64 };

typedef struct {
    _Atomic uint64_t ids[ENTRIES]; /* 0 unless the other members may be searching for the entry. */
    hy_sync_block_t blocks[ENTRIES];
} table_t;

static hy_sym_offset_t table_location;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t owners[ENTRIES]; /* The ID of each entry in use, or 0. The lock guards them. */
static _Atomic uint32_t entered;

static table_t *table_of(int pe)
{
    return (table_t *)hy_peer_address(table_location, pe);
}

static size_t block_offset(int entry)
{
    return table_location.offset + offsetof(table_t, blocks) +
           (size_t)entry * sizeof(hy_sync_block_t);
}

void hy_rendezvous_start(const char *call)
{
    table_location = hy_heap_take_internal(call, SHMEMX_SPACE_HOST, sizeof(table_t));
}

static uint64_t id_of(const int *pes, int npes, uint64_t tag)
{
    uint64_t id = hy_mix(~(uint64_t)npes, tag);

    for (int member = 0; member < npes; member++)
        id = hy_mix(id, (uint64_t)pes[member]);
    return id | 1;
}

/* The caller holds the lock. Returns -1 if there is none. */
static int entry_owned_by(uint64_t id)
{
    for (int entry = 0; entry < ENTRIES; entry++)
        if (owners[entry] == id)
            return entry;
    return -1;
}

static int take_entry(const char *call, uint64_t id, uint64_t tag)
{
    hy_lock(call, &lock);

    const int entry = entry_owned_by(0);
    if (entry_owned_by(id) >= 0)
        hy_fatal(call,
                 "another thread is making a team of the same PEs with tag %" PRIu64
                 "; give each thread a tag of its own",
                 tag);
    if (entry < 0)
        hy_fatal(call, "%d other threads are making teams; let fewer call this at once", ENTRIES);
    owners[entry] = id;
    hy_unlock(call, &lock);
    return entry;
}

static int await_entry(const char *call, const hy_team_t *team, int pe, uint64_t id)
{
    const table_t *table = table_of(pe);

    for (hy_wait_t wait = {0};;) {
        for (int entry = 0; entry < ENTRIES; entry++)
            if (atomic_load_explicit(&table->ids[entry], memory_order_acquire) == id)
                return entry;
        if (hy_wait_step(&wait))
            hy_record_collective_wait(&wait, call, &team->wait_group, pe);
    }
}

hy_team_t *hy_rendezvous_enter(const char *call, const int *pes, int npes, uint64_t tag)
{
    const uint64_t id = id_of(pes, npes, tag);
    const int entry = take_entry(call, id, tag);
    _Atomic uint64_t *published = &table_of(hy_job.pe)->ids[entry];
    hy_team_t *team = hy_team_new_from_list(call, pes, npes, id, block_offset(entry));
    hy_team_t *node_team = hy_team_on_node(team);

    /* A member that acquires the ID also sees the block as the entry's last owner zeroed it. */
    atomic_store_explicit(published, id, memory_order_release);
    for (int member = 0; member < node_team->size; member++)
        hy_team_connect(
            node_team, member,
            block_offset(await_entry(call, team, hy_team_job_pe(node_team, member), id)));

    /* A list and a tag may be used again, so the first member's count tells such teams apart. */
    const uint32_t count = atomic_fetch_add_explicit(&entered, 1, memory_order_relaxed);
    team->splits = hy_sync_most(call, team, team->me == 0 ? (uint64_t)count << 32 : 0);

    /* All members have found the entry, and none makes its next call before the last sync. */
    atomic_store_explicit(published, 0, memory_order_relaxed);
    return team;
}

void hy_rendezvous_leave(const char *call, hy_team_t *team)
{
    hy_sync_last(call, team);
    hy_lock(call, &lock);

    const int entry = entry_owned_by(team->wait_group.tag);
    memset(&table_of(hy_job.pe)->blocks[entry], 0, sizeof(hy_sync_block_t));
    owners[entry] = 0;
    hy_unlock(call, &lock);
    hy_team_abandon(team);
}
