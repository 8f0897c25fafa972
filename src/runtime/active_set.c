/*
 * Active sets. The first call with a set and a pSync makes a team for that pair, and later ones
 * find it, so they cost what a team's collectives do. pSync is used only to make the team.
 */
#include "runtime/active_set.h"

#include "diag/wait_record.h"
#include "rma/access.h"
#include "rma/check.h"
#include "team/sync.h"

#include <stdlib.h>

/* Past this many, a team is made for one call and destroyed after it. */
enum { MOST_KEPT = 1024, TABLE_BITS = 11, TABLE_SIZE = 1 << TABLE_BITS };

/* A member publishes its sync block in its own pSync. The ID tells which set that is for. */
enum { PSYNC_ID, PSYNC_OFFSET, PSYNC_WORDS };

typedef struct {
    int start, log_stride, size;
    long *psync;
    hy_team_t *team;
} set_t;

/* Entries stay until the end, so finding one takes no lock. */
static set_t *_Atomic table[TABLE_SIZE];
static atomic_int kept;
static HY_THREAD_LOCAL hy_team_t *temporary_team;

/* Differs from set to set, and from what a pSync is likely to hold. */
static uint64_t id_of(const set_t *set)
{
    return (uint64_t)0x5a << 56 | (uint64_t)(uint8_t)set->log_stride << 48 |
           (uint64_t)(uint32_t)set->start << 24 | (uint32_t)set->size;
}

static size_t first_index(const set_t *set)
{
    return hy_hash(id_of(set) + (uintptr_t)set->psync, TABLE_BITS);
}

HY_INLINE hy_team_t *find(const set_t *set)
{
    for (size_t index = first_index(set);; index = (index + 1) % TABLE_SIZE) {
        const set_t *entry = atomic_load_explicit(&table[index], memory_order_acquire);

        if (!entry)
            return NULL;
        if (entry->psync == set->psync && entry->start == set->start &&
            entry->log_stride == set->log_stride && entry->size == set->size)
            return entry->team;
    }
}

static void keep(const char *call, const set_t *set)
{
    set_t *entry = hy_allocate(call, 1, sizeof *entry);

    *entry = *set;
    for (size_t index = first_index(set);; index = (index + 1) % TABLE_SIZE) {
        set_t *expected = NULL;

        if (atomic_compare_exchange_strong_explicit(&table[index], &expected, entry,
                                                    memory_order_release, memory_order_relaxed))
            return;
    }
}

/* Returns the stride. */
static int check(const char *call, const set_t *set)
{
    hy_job_require(call);

    const bool has_stride = set->log_stride >= 0 && set->log_stride < 31;
    const int stride = set->size > 1 && has_stride ? 1 << set->log_stride : 1;
    if (set->start < 0 || set->size < 1 || (set->size > 1 && !has_stride) ||
        set->start + ((int64_t)set->size - 1) * stride >= hy_job.npes)
        hy_fatal(
            call,
            "PE_start %d, logPE_stride %d and PE_size %d do not name PEs of the job; keep them "
            "all from 0 to %d",
            set->start, set->log_stride, set->size, hy_job.npes - 1);
    if (halyard_position_in(set->start, stride, set->size, hy_job.pe) < 0)
        hy_fatal(call,
                 "this PE is not in the active set of PE_start %d, logPE_stride %d and PE_size %d; "
                 "call this only on the set's members",
                 set->start, set->log_stride, set->size);
    return stride;
}

static uint64_t read_word(const char *call, const long *word, int pe)
{
    return hy_atomic_word(call, HALYARD_ATOMIC_FETCH, word, sizeof *word, 0, 0, pe);
}

static void write_own(const char *call, long *word, uint64_t value)
{
    hy_atomic_word(call, HALYARD_ATOMIC_SET, word, sizeof *word, value, 0, hy_job.pe);
}

static void connect_members(const char *call, const set_t *set)
{
    hy_team_t *node_team = hy_team_on_node(set->team);

    write_own(call, &set->psync[PSYNC_OFFSET], node_team->block_offset);
    write_own(call, &set->psync[PSYNC_ID], id_of(set));
    for (int member = 0; member < node_team->size; member++) {
        const int pe = hy_team_job_pe(node_team, member);

        for (hy_wait_t wait = {0}; read_word(call, &set->psync[PSYNC_ID], pe) != id_of(set);)
            if (hy_wait_step(&wait))
                hy_record_collective_wait(&wait, call, &node_team->wait_group, pe);
        hy_team_connect(node_team, member, read_word(call, &set->psync[PSYNC_OFFSET], pe));
    }
}

__attribute__((noinline)) static hy_team_t *make_team(const char *call, int start, int log_stride,
                                                      int size, long *psync)
{
    set_t set = {.start = start, .log_stride = log_stride, .size = size, .psync = psync};
    const hy_subset_t members = {start, check(call, &set), size};
    const hy_sym_offset_t location =
        hy_check_symmetric(call, "pSync", psync, PSYNC_WORDS * sizeof *psync);
    const uint64_t tag = hy_mix(hy_mix(id_of(&set), location.region), location.offset);
    hy_reason_t why;

    set.team = hy_team_new(call, &hy_world, members, tag, &why);
    if (!set.team)
        hy_fatal(call, "%s", why.text);
    connect_members(call, &set);

    const bool has_room = atomic_fetch_add_explicit(&kept, 1, memory_order_relaxed) < MOST_KEPT;
    if (hy_sync_agree(call, set.team, has_room, NULL)) {
        keep(call, &set);
    } else {
        atomic_fetch_sub_explicit(&kept, 1, memory_order_relaxed);
        temporary_team = set.team;
    }

    /* All have read it by now, and the collective's own sync keeps them from its next use. */
    write_own(call, &set.psync[PSYNC_ID], SHMEM_SYNC_VALUE);
    write_own(call, &set.psync[PSYNC_OFFSET], SHMEM_SYNC_VALUE);
    return set.team;
}

hy_team_t *hy_active_set_enter(const char *call, int start, int log_stride, int size, long *psync)
{
    const set_t set = {.start = start, .log_stride = log_stride, .size = size, .psync = psync};
    hy_team_t *team = find(&set);

    return HY_LIKELY(team) ? team : make_team(call, start, log_stride, size, psync);
}

void hy_active_set_leave(const char *call, hy_team_t *team)
{
    if (HY_LIKELY(team != temporary_team))
        return;
    temporary_team = NULL;
    hy_sync_last(call, team);
    hy_team_delete(call, team);
}

void hy_active_sets_stop(void)
{
    for (size_t index = 0; index < TABLE_SIZE; index++) {
        set_t *entry = atomic_exchange_explicit(&table[index], NULL, memory_order_relaxed);

        if (entry)
            hy_team_abandon(entry->team);
        free(entry);
    }
    atomic_store_explicit(&kept, 0, memory_order_relaxed);
}
