#include "team/team.h"

#include "boot/job.h"
#include "diag/wait.h"
#include "memory/bounce.h"
#include "memory/heap.h"
#include "team/sync.h"
#include "util/handle.h"
#include "util/settings.h"
#include "util/topology.h"

#include <stdlib.h>

/* Reading another sync slot costs little beside a second step; see docs/performance.md. */
enum { LARGEST_FLAT_TEAM = 32, LARGEST_OVERSUBSCRIBED_FLAT_TEAM = 64 };

hy_team_t hy_world;

static hy_team_t shared;
static size_t duplicate_blocks; /* The offset of one for each channel of each GPU index. */
static hy_team_t *_Atomic gpu_index_owners[HALYARD_GPU_TEAMS];
static hy_handle_table_t handles = {.lock = PTHREAD_MUTEX_INITIALIZER};

/*
 * On an oversubscribed host, a second step costs a second round of the scheduler. In a very large
 * team that is still less than the page tables for reading every member's slot.
 */
static bool syncs_in_groups(const hy_team_t *team)
{
    if (hy_settings.barrier != HY_BARRIER_AUTO)
        return hy_settings.barrier == HY_BARRIER_GROUPED;
    return team->size >
           (hy_wait_is_oversubscribed() ? LARGEST_OVERSUBSCRIBED_FLAT_TEAM : LARGEST_FLAT_TEAM);
}

static void plan_syncs(const char *call, hy_team_t *team)
{
    const size_t size = (size_t)team->size;
    const bool grouped = syncs_in_groups(team);
    int *caches = hy_allocate(call, 2 * size, sizeof(int)), *leader_of = caches + size;

    for (int member = 0; member < team->size; member++)
        caches[member] = hy_job.caches[hy_host_rank(hy_team_job_pe(team, member))];
    if (grouped)
        hy_choose_leaders(team->size, caches, leader_of);
    team->is_group_leader = grouped && leader_of[team->me] == team->me;
    team->group_members.list = hy_allocate(call, 2 * size, sizeof(int));
    team->leaders.list = team->group_members.list + size;

    /* Each member starts at its neighbour, so that they do not all poll one line. */
    for (int step = 1; step < team->size; step++) {
        const int member = (team->me + step) % team->size;

        if (!grouped || leader_of[member] == team->me)
            team->group_members.list[team->group_members.count++] = member;
        else if (leader_of[member] == member)
            team->leaders.list[team->leaders.count++] = member;
    }
    free(caches);
}

int hy_team_member_of(const hy_team_t *team, int pe)
{
    if (team->stride != 0)
        return halyard_position_in(team->start, team->stride, team->size, pe);
    for (int member = 0; member < team->size; member++)
        if (team->pes[member] == pe)
            return member;
    return -1;
}

static int pe_of(const hy_team_t *parent, hy_subset_t members, int member)
{
    return hy_team_job_pe(parent, members.start + member * members.stride);
}

/* Returns the stride of the members' PEs in the job, or 0 if they have no one stride. */
static int job_stride(const hy_team_t *parent, hy_subset_t members)
{
    if (members.size == 1)
        return 1;

    const int stride = pe_of(parent, members, 1) - pe_of(parent, members, 0);
    for (int member = 2; parent->pes && member < members.size; member++)
        if (pe_of(parent, members, member) - pe_of(parent, members, member - 1) != stride)
            return 0;
    return stride;
}

/* A team that has only its members so far. It keeps a list only if no stride describes them. */
static hy_team_t numbered(const char *call, const hy_team_t *parent, hy_subset_t members)
{
    hy_team_t team = {.size = members.size,
                      .start = pe_of(parent, members, 0),
                      .stride = job_stride(parent, members),
                      .context = SHMEM_CTX_DEFAULT,
                      .gpu_index = HALYARD_NO_GPU_INDEX};

    if (team.stride == 0) {
        team.pes = hy_allocate(call, (size_t)team.size, sizeof *team.pes);
        for (int member = 0; member < team.size; member++)
            team.pes[member] = pe_of(parent, members, member);
    }
    team.me = hy_team_member_of(&team, hy_job.pe);
    return team;
}

/* `team` takes over `node_runs`, which is empty or a single run if it has one node. */
static void open_team(const char *call, hy_team_t *team, const hy_team_t *parent,
                      hy_subset_t members, hy_runs_t node_runs, uint64_t tag, size_t block_offset)
{
    *team = numbered(call, parent, members);
    team->wait_group =
        (hy_wait_group_t){tag, team->start, team->stride, team->size, node_runs.count <= 1};
    if (node_runs.count > 1) {
        team->node_runs = node_runs;
        team->own_run = hy_run_of(&node_runs, team->me);

        const int *firsts = &node_runs.firsts[team->own_run];
        team->node_team = hy_allocate(call, 1, sizeof *team);
        *team->node_team = numbered(call, team, (hy_subset_t){firsts[0], 1, firsts[1] - firsts[0]});
    } else {
        free(node_runs.firsts);
    }

    hy_team_t *node_team = hy_team_on_node(team);
    node_team->blocks = hy_allocate(call, (size_t)node_team->size, sizeof(hy_sync_block_t *));
    node_team->block_offset = block_offset;
    node_team->wait_group = team->wait_group;
    plan_syncs(call, node_team);
}

/* Where the runs of a team divide some of its members, in the numbering of those. */
static hy_runs_t runs_among(const char *call, const hy_runs_t *runs, hy_subset_t members)
{
    hy_runs_t node_runs = {hy_allocate(call, (size_t)runs->count + 1, sizeof(int)), 0};

    for (int first = 0; first < members.size && runs->count > 0;) {
        const int number = members.start + first * members.stride;
        const int *run = &runs->firsts[hy_run_of(runs, number)];

        node_runs.firsts[node_runs.count++] = first;
        first += 1 + ((members.stride > 0 ? run[1] - 1 : run[0]) - number) / members.stride;
    }
    node_runs.firsts[node_runs.count] = members.size;
    return node_runs;
}

/*
 * The node runs of a list of PEs. All members must find the same. Each knows the job's runs, but
 * which of those share a node only for its own node.
 */
static hy_runs_t runs_of_list(const char *call, const int *pes, int npes)
{
    hy_runs_t runs = {hy_allocate(call, (size_t)npes + 1, sizeof(int)), 1};
    bool is_intra_node = true;

    for (int member = 0; member < npes; member++)
        is_intra_node &= hy_node_rank(pes[member]) >= 0;
    for (int member = 1; member < npes && !is_intra_node; member++)
        if (hy_run_of(&hy_runs, pes[member]) != hy_run_of(&hy_runs, pes[member - 1]))
            runs.firsts[runs.count++] = member;
    runs.firsts[runs.count] = npes;
    return runs;
}

static size_t duplicate_block(uint32_t gpu_index, unsigned channel)
{
    return duplicate_blocks + (gpu_index * HALYARD_CHANNELS + channel) * sizeof(hy_sync_block_t);
}

static hy_team_t *new_duplicate(const char *call, const hy_team_t *team, hy_subset_t members,
                                uint64_t tag)
{
    hy_team_t *duplicate = hy_allocate(call, 1, sizeof *duplicate);

    open_team(call, duplicate, team, members, runs_among(call, &team->node_runs, members), tag,
              HY_NO_OFFSET);
    /* Its waits do not hold up the program's threads, so they prove no deadlock. */
    duplicate->wait_group.is_intra_node = false;
    return duplicate;
}

hy_team_t *hy_team_duplicate(const char *call, const hy_team_t *team, const hy_sync_block_t *block)
{
    const hy_sym_offset_t location = {
        HY_REGION_TEAMS + SHMEMX_SPACE_HOST,
        hy_region_offset(&hy_regions[HY_REGION_TEAMS + SHMEMX_SPACE_HOST], block)};
    hy_team_t *duplicate =
        new_duplicate(call, team, (hy_subset_t){0, 1, team->size},
                      hy_mix(~team->wait_group.tag, HALYARD_CHANNELS + (uint64_t)location.offset));
    hy_team_t *node_team = hy_team_on_node(duplicate);

    for (int member = 0; member < node_team->size; member++)
        node_team->blocks[member] =
            (hy_sync_block_t *)hy_peer_address(location, hy_team_job_pe(node_team, member));
    return duplicate;
}

hy_team_t *hy_team_of_channel(const char *call, hy_team_t *team, halyard_channel_id_t channel)
{
    if (team->duplicates[channel])
        return team->duplicates[channel];

    hy_team_t *duplicate = team->duplicates[channel] = new_duplicate(
        call, team, (hy_subset_t){0, 1, team->size}, hy_channel_tag(team->wait_group.tag, channel));
    for (int member = 0; member < hy_team_on_node(duplicate)->size; member++)
        hy_team_connect(hy_team_on_node(duplicate), member,
                        duplicate_block(hy_team_gpu_index_on(team, member), channel));
    return duplicate;
}

int hy_team_run_size(const hy_team_t *team)
{
    const int *firsts = team->node_runs.firsts;

    for (int run = 1; run < team->node_runs.count; run++)
        if (firsts[run + 1] - firsts[run] != firsts[1])
            return 0;
    return team->node_team ? firsts[1] : 0;
}

/* The PE is alone in its node team, so its sync block can be private. */
hy_team_t *hy_team_of_rail(const char *call, hy_team_t *team)
{
    if (team->rail)
        return team->rail;

    const int rank = team->node_team->me;
    hy_sync_block_t *block = aligned_alloc(_Alignof(hy_sync_block_t), sizeof *block);

    if (!block)
        hy_fatal(call, "there is no memory for a team's state; free some");
    team->rail = new_duplicate(
        call, team, (hy_subset_t){rank, team->node_team->size, team->node_runs.count},
        hy_mix(hy_channel_tag(team->wait_group.tag, HALYARD_STREAM_CHANNEL), (uint64_t)rank));
    team->rail->node_team->blocks[0] = memset(block, 0, sizeof *block);
    return team->rail;
}

void hy_team_take_gpu_index(const char *call, hy_team_t *team, uint32_t least)
{
    team->gpu_indices =
        hy_allocate(call, (size_t)hy_team_on_node(team)->size, sizeof *team->gpu_indices);
    for (uint32_t gpu_index = least; gpu_index < HALYARD_GPU_TEAMS; gpu_index++) {
        hy_team_t *expected = NULL;

        if (!atomic_load_explicit(&gpu_index_owners[gpu_index], memory_order_relaxed) &&
            atomic_compare_exchange_strong_explicit(&gpu_index_owners[gpu_index], &expected, team,
                                                    memory_order_acq_rel, memory_order_relaxed)) {
            team->gpu_index = gpu_index;
            return;
        }
    }
}

void hy_team_release_gpu_index(hy_team_t *team)
{
    if (team->gpu_index != HALYARD_NO_GPU_INDEX)
        atomic_store_explicit(&gpu_index_owners[team->gpu_index], NULL, memory_order_release);
    team->gpu_index = HALYARD_NO_GPU_INDEX;
}

hy_team_t *hy_team_at_gpu_index(uint32_t gpu_index)
{
    hy_team_t *team = atomic_load_explicit(&gpu_index_owners[gpu_index], memory_order_acquire);

    return team && team->handle != SHMEM_TEAM_INVALID ? team : NULL;
}

static void free_members(hy_team_t *team)
{
    hy_team_t *node_team = hy_team_on_node(team);

    free(node_team->blocks);
    free(node_team->group_members.list);
    if (team->node_team)
        free(team->node_team->pes);
    free(team->node_team);
    free(team->pes);
    free(team->node_runs.firsts);
}

void hy_team_abandon(void *object)
{
    hy_team_t *team = object;

    if (hy_team_on_node(team)->bounce)
        hy_bounce_stop_keeping("ending a team", hy_team_on_node(team)->bounce);
    hy_team_release_gpu_index(team);
    free(team->gpu_indices);
    free_members(team);
    for (int channel = 0; channel < HALYARD_CHANNELS; channel++) {
        if (team->duplicates[channel])
            free_members(team->duplicates[channel]);
        free(team->duplicates[channel]);
    }
    if (team->rail) {
        free(team->rail->node_team->blocks[0]);
        free_members(team->rail);
        free(team->rail);
    }
    if (hy_team_is_predefined(team))
        *team = (hy_team_t){0};
    else
        free(team);
}

static void add_handle(const char *call, hy_team_t *team, bool predefined)
{
    team->handle = (shmem_team_t)hy_handle_add(call, &handles, team, predefined,
                                               team->gpu_index << HALYARD_GPU_INDEX_SHIFT);
    hy_check_system(call, "record a team", team->handle ? 0 : -1);
}

static size_t take_blocks(const char *call, size_t count)
{
    return hy_heap_take_internal(call, SHMEMX_SPACE_HOST, count * sizeof(hy_sync_block_t)).offset;
}

static void predefine(const char *call, hy_team_t *team, hy_subset_t pes, hy_runs_t node_runs,
                      uint32_t gpu_index)
{
    const hy_team_t job = {.size = hy_job.npes, .stride = 1};

    open_team(call, team, &job, pes, node_runs, hy_mix(0, gpu_index), take_blocks(call, 1));

    hy_team_t *node_team = hy_team_on_node(team);
    for (int member = 0; member < node_team->size; member++)
        hy_team_connect(node_team, member, node_team->block_offset);
    add_handle(call, team, true);
    team->gpu_index = gpu_index;
    atomic_store_explicit(&gpu_index_owners[gpu_index], team, memory_order_release);
}

void hy_teams_start(const char *call)
{
    const hy_subset_t all = {0, 1, hy_job.npes};

    predefine(call, &hy_world, all, runs_among(call, &hy_runs, all), 0);
    predefine(call, &shared, (hy_subset_t){hy_node.start, hy_node.stride, hy_node.size},
              (hy_runs_t){0}, 1);
    duplicate_blocks = take_blocks(call, (size_t)HALYARD_GPU_TEAMS * HALYARD_CHANNELS);
}

void hy_teams_stop(void)
{
    hy_handle_clear(&handles, hy_team_abandon);
}

hy_team_t *hy_team_new(const char *call, const hy_team_t *parent, hy_subset_t members, uint64_t tag,
                       hy_reason_t *why)
{
    const size_t offset = hy_heap_try_internal(call, SHMEMX_SPACE_HOST, sizeof(hy_sync_block_t));

    if (offset == HY_NO_OFFSET) {
        hy_fail(why, "this PE is in too many teams; destroy some with shmem_team_destroy");
        return NULL;
    }

    hy_team_t *team = hy_allocate(call, 1, sizeof *team);
    open_team(call, team, parent, members, runs_among(call, &parent->node_runs, members), tag,
              offset);
    return team;
}

hy_team_t *hy_team_new_from_list(const char *call, const int *pes, int npes, uint64_t tag,
                                 size_t block_offset)
{
    hy_team_t *team = hy_allocate(call, 1, sizeof *team);
    const hy_team_t list = {.size = npes, .pes = (int *)pes};

    open_team(call, team, &list, (hy_subset_t){0, 1, npes}, runs_of_list(call, pes, npes), tag,
              block_offset);
    return team;
}

void hy_team_connect(hy_team_t *node_team, int member, size_t block_offset)
{
    node_team->blocks[member] = (hy_sync_block_t *)hy_peer_address(
        (hy_sym_offset_t){SHMEMX_SPACE_HOST, block_offset}, hy_team_job_pe(node_team, member));
}

void hy_team_publish(const char *call, hy_team_t *team)
{
    add_handle(call, team, false);
}

void hy_team_delete(const char *call, hy_team_t *team)
{
    if (team->handle != SHMEM_TEAM_INVALID)
        hy_handle_remove(call, &handles, (uintptr_t)team->handle);
    hy_heap_release_internal(call, SHMEMX_SPACE_HOST, hy_team_on_node(team)->block_offset);
    for (unsigned channel = 0; channel < HALYARD_CHANNELS; channel++)
        if (team->duplicates[channel])
            memset(hy_regions[SHMEMX_SPACE_HOST].base + duplicate_block(team->gpu_index, channel),
                   0, sizeof(hy_sync_block_t));
    hy_team_abandon(team);
}

hy_team_t *hy_team_find(shmem_team_t handle)
{
    return hy_handle_find(&handles, (uintptr_t)handle);
}

hy_team_t *hy_team_of(const char *call, shmem_team_t handle)
{
    hy_team_t *team = hy_team_find(handle);

    if (team)
        return team;
    hy_job_require(call);
    if (handle == SHMEM_TEAM_INVALID)
        hy_fatal(call, "SHMEM_TEAM_INVALID is not a team; call this only on the team's members");
    hy_fatal(call,
             "team %p was destroyed or never created; pass SHMEM_TEAM_WORLD or one from a split",
             (void *)handle);
}
