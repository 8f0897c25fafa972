#include "core/team.h"

#include "core/handle.h"
#include "core/job.h"
#include "core/sync.h"
#include "memory/heap.h"
#include "util/settings.h"
#include "util/topology.h"
#include "util/wait.h"

#include <stdlib.h>

/* Reading a card costs little beside a second step; see docs/performance.md. */
enum { LARGEST_FLAT_TEAM = 32 };

hy_team_t hy_world;

static hy_team_t shared;
static hy_team_t *_Atomic slot_owners[HALYARD_TEAM_SLOTS];
static hy_handle_table_t handles = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Where PEs take turns on the processors, a second step would cost a second round of turns. */
static bool syncs_in_groups(const hy_team_t *team)
{
    if (hy_settings.barrier != HY_BARRIER_AUTO)
        return hy_settings.barrier == HY_BARRIER_GROUPED;
    return team->size > LARGEST_FLAT_TEAM && !hy_wait_is_crowded();
}

static void plan_syncs(const char *call, hy_team_t *team)
{
    const size_t size = (size_t)team->size;
    const bool grouped = syncs_in_groups(team);
    int *caches = hy_allocate(call, 2 * size, sizeof(int)), *leader_of = caches + size;

    for (int member = 0; member < team->size; member++)
        caches[member] = hy_job.caches[hy_team_job_pe(team, member)];
    if (grouped)
        hy_choose_leaders(team->size, caches, leader_of);
    team->leads = grouped && leader_of[team->me] == team->me;
    team->mates.list = hy_allocate(call, 2 * size, sizeof(int));
    team->leaders.list = team->mates.list + size;

    /* Each member starts at its neighbour, so that they do not all poll one line. */
    for (int step = 1; step < team->size; step++) {
        const int member = (team->me + step) % team->size;

        if (!grouped || leader_of[member] == team->me)
            team->mates.list[team->mates.count++] = member;
        else if (leader_of[member] == member)
            team->leaders.list[team->leaders.count++] = member;
    }
    free(caches);
}

static void open_team(const char *call, hy_team_t *team, int start, int stride, int size,
                      size_t block_offset)
{
    *team = (hy_team_t){.me = halyard_position_in(start, stride, size, hy_job.pe),
                        .size = size,
                        .start = start,
                        .stride = stride,
                        .blocks = hy_allocate(call, (size_t)size, sizeof(hy_sync_block_t *)),
                        .block_offset = block_offset,
                        .slot = HALYARD_NO_SLOT};
    plan_syncs(call, team);
}

void hy_team_take_slot(const char *call, hy_team_t *team)
{
    team->slots = hy_allocate(call, (size_t)team->size, sizeof *team->slots);
    for (uint32_t slot = HALYARD_PREDEFINED_TEAMS; slot < HALYARD_TEAM_SLOTS; slot++) {
        hy_team_t *vacant = NULL;

        if (!atomic_load_explicit(&slot_owners[slot], memory_order_relaxed) &&
            atomic_compare_exchange_strong_explicit(&slot_owners[slot], &vacant, team,
                                                    memory_order_acq_rel, memory_order_relaxed)) {
            team->slot = slot;
            return;
        }
    }
}

void hy_team_release_slot(hy_team_t *team)
{
    if (team->slot != HALYARD_NO_SLOT)
        atomic_store_explicit(&slot_owners[team->slot], NULL, memory_order_release);
    team->slot = HALYARD_NO_SLOT;
}

hy_team_t *hy_team_in_slot(uint32_t slot)
{
    hy_team_t *team = atomic_load_explicit(&slot_owners[slot], memory_order_acquire);

    return team && team->handle != SHMEM_TEAM_INVALID ? team : NULL;
}

void hy_team_abandon(void *object)
{
    hy_team_t *team = object;

    hy_team_release_slot(team);
    free(team->slots);
    free(team->blocks);
    free(team->mates.list);
    if (hy_team_is_predefined(team))
        *team = (hy_team_t){0};
    else
        free(team);
}

static void add_handle(const char *call, hy_team_t *team, bool predefined)
{
    team->handle = (shmem_team_t)hy_handle_add(call, &handles, team, predefined,
                                               team->slot << HALYARD_SLOT_SHIFT);
    hy_check_system(call, "record a team", team->handle ? 0 : -1);
}

static void predefine(const char *call, hy_team_t *team)
{
    open_team(call, team, 0, 1, hy_job.npes,
              hy_heap_take_internal(call, SHMEMX_SPACE_HOST, sizeof(hy_sync_block_t)).offset);
    for (int member = 0; member < team->size; member++)
        hy_team_link(team, member, team->block_offset);
    add_handle(call, team, true);
    team->slot = (uint32_t)(uintptr_t)team->handle - 1;
}

void hy_teams_start(const char *call)
{
    predefine(call, &hy_world);
    predefine(call, &shared);
}

void hy_teams_stop(void)
{
    hy_handle_clear(&handles, hy_team_abandon);
}

hy_team_t *hy_team_new(const char *call, int start, int stride, int size, hy_reason_t *why)
{
    const size_t offset = hy_heap_try_internal(call, SHMEMX_SPACE_HOST, sizeof(hy_sync_block_t));

    if (offset == HY_NO_OFFSET) {
        hy_fail(why, "this PE is in too many teams; destroy some with shmem_team_destroy");
        return NULL;
    }

    hy_team_t *team = hy_allocate(call, 1, sizeof *team);
    open_team(call, team, start, stride, size, offset);
    return team;
}

void hy_team_link(hy_team_t *team, int member, size_t block_offset)
{
    team->blocks[member] = (hy_sync_block_t *)hy_place_at(
        (hy_place_t){SHMEMX_SPACE_HOST, block_offset}, hy_team_job_pe(team, member));
}

void hy_team_publish(const char *call, hy_team_t *team)
{
    add_handle(call, team, false);
}

void hy_team_delete(const char *call, hy_team_t *team)
{
    if (team->handle != SHMEM_TEAM_INVALID)
        hy_handle_remove(call, &handles, (uintptr_t)team->handle);
    hy_heap_release_internal(call, SHMEMX_SPACE_HOST, team->block_offset);
    hy_team_abandon(team);
}

hy_team_t *hy_team_of(const char *call, shmem_team_t handle)
{
    hy_team_t *team = hy_handle_find(&handles, (uintptr_t)handle);

    if (team)
        return team;
    hy_job_require(call);
    if (handle == SHMEM_TEAM_INVALID)
        hy_fatal(call, "SHMEM_TEAM_INVALID is not a team; call this only on the team's members");
    hy_fatal(call,
             "team %p was destroyed or never created; pass SHMEM_TEAM_WORLD or one from a split",
             (void *)handle);
}
