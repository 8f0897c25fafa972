#include "runtime/split.h"

#include "boot/job.h"
#include "gpu/gpu.h"
#include "rma/check.h"
#include "rma/context.h"
#include "rma/pointer.h"
#include "team/rendezvous.h"
#include "team/sync.h"

#include <stdlib.h>

enum { MOST_AT_ONCE = 2 };

/* A new team, in its parent's numbering. */
typedef struct {
    hy_new_team_t asked;
    hy_subset_t members;
    bool takes_last_index;
} child_t;

/* What each PE of the parent tells the others on its node about its new teams. */
typedef struct {
    struct {
        uint64_t block_offset : 48, gpu_index : 15, has_failed : 1;
    } teams[MOST_AT_ONCE];
} split_info_t;

_Static_assert(sizeof(split_info_t) <= HY_SYNC_LEAST_BYTES, "the teams must fit any sync slot");

void hy_check_team_config(const char *call, const shmem_team_config_t *config, long mask)
{
    hy_check_flags(call, "config_mask", mask, SHMEM_TEAM_NUM_CONTEXTS, "SHMEM_TEAM_NUM_CONTEXTS");
    if (mask != 0)
        hy_check_local(call, "config", config);
}

static void check_and_clear(const char *call, hy_new_team_t asked)
{
    hy_job_require(call);
    hy_check_team_config(call, asked.config, asked.mask);
    hy_check_local(call, "the place for the new team", asked.handle);
    *asked.handle = SHMEM_TEAM_INVALID;
}

static bool is_in(const hy_team_t *parent, const child_t *child)
{
    const hy_subset_t *members = &child->members;

    return halyard_position_in(members->start, members->stride, members->size, parent->me) >= 0;
}

/*
 * Each node run of a team lies within one of its parent's, so the parent's sync slots have it all.
 */
static void finish_team(const char *call, hy_team_t *parent, const child_t *child, int index,
                        hy_team_t *team)
{
    hy_team_t *node_team = hy_team_on_node(team);
    const int stride = child->members.stride;
    const int first =
        child->members.start + hy_team_node_start(team) * stride - hy_team_node_start(parent);

    for (int member = 0; member < node_team->size; member++) {
        const split_info_t *slot = hy_sync_data(hy_team_on_node(parent), first + member * stride);

        hy_team_connect(node_team, member, slot->teams[index].block_offset);
        team->gpu_indices[member] = slot->teams[index].gpu_index;
        if (team->gpu_indices[member] == HALYARD_NO_GPU_INDEX)
            hy_team_release_gpu_index(team);
    }
    if (child->asked.mask & SHMEM_TEAM_NUM_CONTEXTS)
        team->config = *child->asked.config;
    hy_team_publish(call, team);
    hy_gpu_add_team(call, team);
    *child->asked.handle = team->handle;
}

/* Without a GPU a PE can be in many more teams. */
static bool serves_gpu_if_needed(const hy_team_t *team, hy_reason_t *why)
{
    return team->gpu_index != HALYARD_NO_GPU_INDEX || !hy_gpu_is_attached(why) ||
           hy_fail(why,
                   "this PE is in too many teams: with a GPU it can be in %d; destroy some with "
                   "shmem_team_destroy",
                   HALYARD_GPU_TEAMS - HALYARD_PREDEFINED_TEAMS);
}

/* `count` is 0 if the arguments are bad, and `why` then says so. */
static bool split(const char *call, hy_team_t *parent, hy_signature_t signature,
                  const child_t *children, int count, hy_reason_t *why)
{
    hy_team_t *teams[MOST_AT_ONCE] = {NULL}, *node_team = hy_team_on_node(parent);
    const uint64_t tag = hy_mix(parent->wait_group.tag, parent->splits++);
    split_info_t mine = {{{0}}};
    bool ok = count > 0, all_ok = true;

    for (int i = 0; i < count && ok; i++) {
        if (!is_in(parent, &children[i]))
            continue;
        teams[i] = hy_team_new(call, parent, children[i].members, hy_mix(tag, (uint64_t)i), why);
        ok = teams[i] != NULL;
        if (ok) {
            hy_team_take_gpu_index(call, teams[i],
                                   children[i].takes_last_index ? HALYARD_GPU_TEAMS - 1
                                                                : HALYARD_PREDEFINED_TEAMS);
            ok = serves_gpu_if_needed(teams[i], why);
            mine.teams[i].block_offset = hy_team_on_node(teams[i])->block_offset;
            mine.teams[i].gpu_index = teams[i]->gpu_index;
        }
    }

    /* Syncs between nodes would overwrite the data in the sync slots, so those come first. */
    if (parent->node_team) {
        hy_sync(call, parent, signature);
        all_ok = hy_sync_least(call, parent, ok);
    }
    mine.teams[0].has_failed = !ok;
    hy_sync_with_data(call, node_team, signature, &mine, sizeof mine);
    for (int member = 0; member < node_team->size; member++)
        all_ok &= !((const split_info_t *)hy_sync_data(node_team, member))->teams[0].has_failed;

    for (int i = 0; i < count; i++) {
        if (teams[i] && all_ok)
            finish_team(call, parent, &children[i], i, teams[i]);
        else if (teams[i])
            hy_team_delete(call, teams[i]);
    }
    return all_ok || hy_sync_agree(call, parent, ok, why);
}

bool hy_split_strided(const char *call, shmem_team_t parent, int start, int stride, int size,
                      hy_new_team_t team)
{
    check_and_clear(call, team);
    if (parent == SHMEM_TEAM_INVALID)
        return false;

    hy_team_t *from = hy_team_of(call, parent);
    const child_t child = {team, {start, size == 1 ? 1 : stride, size}, false};
    const int64_t last = start + ((int64_t)size - 1) * child.members.stride;
    const bool valid = size > 0 && child.members.stride != 0 && start >= 0 && start < from->size &&
                       last >= 0 && last < from->size;
    const uint64_t start_and_size = (uint64_t)(uint32_t)start << 32 | (uint32_t)size;
    hy_reason_t why;

    if (!valid)
        hy_fail(&why,
                "start %d, stride %d and size %d do not name distinct PEs of the parent team; keep "
                "them all from 0 to %d",
                start, stride, size, from->size - 1);
    return split(call, from,
                 hy_signature(HY_SYNC_SPLIT, (uint32_t)child.members.stride, start_and_size),
                 &child, valid, &why);
}

bool hy_split_2d(const char *call, shmem_team_t parent, int xrange, hy_new_team_t row,
                 hy_new_team_t column)
{
    check_and_clear(call, row);
    check_and_clear(call, column);
    if (parent == SHMEM_TEAM_INVALID)
        return false;

    hy_team_t *from = hy_team_of(call, parent);
    const hy_signature_t signature = hy_signature(HY_SYNC_SPLIT_2D, 0, (uint32_t)xrange);
    hy_reason_t why;

    if (xrange < 1) {
        hy_fail(&why, "xrange %d leaves no room for a PE in a row; pass at least 1", xrange);
        return split(call, from, signature, NULL, 0, &why);
    }

    const int width = xrange < from->size ? xrange : from->size;
    const int x = from->me % width, row_start = from->me - x, rest = from->size - row_start;
    const child_t children[] = {{row, {row_start, 1, width < rest ? width : rest}, false},
                                {column, {x, width, (from->size - x - 1) / width + 1}, false}};
    return split(call, from, signature, children, HY_COUNT(children), &why);
}

static int compare_pes(const void *one, const void *other)
{
    return *(const int *)one - *(const int *)other;
}

/* Returns a PE that the list has twice, or -1. All its PEs are in range. */
static int find_repeated(const char *call, const int *pes, int npes)
{
    int *sorted = hy_allocate(call, (size_t)npes, sizeof *sorted), repeated = -1;

    qsort(memcpy(sorted, pes, (size_t)npes * sizeof *pes), (size_t)npes, sizeof *pes, compare_pes);
    for (int i = 1; i < npes && repeated < 0; i++)
        if (sorted[i] == sorted[i - 1])
            repeated = sorted[i];
    free(sorted);
    return repeated;
}

static bool try_list(const char *call, const int *pes, int npes, hy_reason_t *why)
{
    for (int i = 0; i < npes; i++)
        if (!hy_pe_exists(call, pes[i]))
            return hy_fail(why,
                           "pes[%d] is %d, which is no PE of the job; keep them all from 0 to %d",
                           i, pes[i], hy_job.npes - 1);

    const int repeated = find_repeated(call, pes, npes);
    return repeated < 0 ||
           hy_fail(why, "PE %d is in the list twice; name each member once", repeated);
}

/* All members have the same list, so they refuse a bad one without a sync. The first says why. */
static bool check_list(const char *call, const int *pes, int npes)
{
    bool is_listed = false, is_first = true;
    hy_reason_t why;

    if (npes > 0)
        hy_check_local(call, "pes", pes);
    for (int i = 0; i < npes && !is_listed; i++) {
        is_listed = pes[i] == hy_job.pe;
        is_first &= is_listed || !hy_pe_exists(call, pes[i]);
    }
    if (!is_listed) {
        hy_warn(call, "this PE is not among the %d in the list; call this only on the members",
                npes);
        return false;
    }
    if (try_list(call, pes, npes, &why))
        return true;
    if (is_first)
        hy_warn(call, "%s", why.text);
    return false;
}

bool hy_team_create(const char *call, const int *pes, int npes, uint64_t tag, hy_new_team_t team,
                    bool takes_last_index)
{
    hy_reason_t why;

    check_and_clear(call, team);
    if (!check_list(call, pes, npes))
        return false;

    hy_team_t *parent = hy_rendezvous_enter(call, pes, npes, tag);
    const bool is_made = split(call, parent, hy_signature(HY_SYNC_INTERNAL, 0, 0),
                               &(child_t){team, {0, 1, npes}, takes_last_index}, 1, &why);
    hy_rendezvous_leave(call, parent);
    return is_made;
}

void hy_team_destroy(const char *call, shmem_team_t handle)
{
    if (handle == SHMEM_TEAM_INVALID)
        return;

    hy_team_t *team = hy_team_of(call, handle);
    if (hy_team_is_predefined(team))
        hy_fatal(call, "a predefined team cannot be destroyed; leave it to shmem_finalize");
    hy_contexts_destroy_all_of(call, team);
    hy_sync_last(call, team);
    hy_gpu_remove_team(call, team);
    hy_team_delete(call, team);
}
