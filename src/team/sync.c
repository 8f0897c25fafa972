#include "team/sync.h"

#include "diag/wait_record.h"

#include <string.h>

static hy_signature_t signature_of(const hy_team_t *team, int member)
{
    const hy_sync_slot_t *slot = hy_sync_slot(team, member, team->sync_count);

    return (hy_signature_t){slot->code, slot->argument};
}

static _Noreturn void reject_mismatch(const char *call, const hy_team_t *team, int member)
{
    hy_reject_mismatch(call, hy_team_job_pe(team, team->me), signature_of(team, team->me),
                       hy_team_job_pe(team, member), signature_of(team, member));
}

HY_INLINE hy_sync_slot_t *group_slot(const hy_team_t *team, int leader, uint32_t count)
{
    return (hy_sync_slot_t *)team->blocks[leader]->lines[count % 2].group;
}

HY_INLINE void await_each(const char *call, const hy_team_t *team, hy_members_t members,
                          bool as_leaders, hy_signature_t signature)
{
    const uint32_t count = team->sync_count;

    /* A task does not spin, because its poller has other work. */
    hy_wait_t wait = {.spins = hy_team_is_polled(team) ? hy_wait_spin_limit : 0};

    for (int i = 0; i < members.count; i++) {
        const int member = members.list[i];
        const hy_sync_slot_t *slot =
            as_leaders ? group_slot(team, member, count) : hy_sync_slot(team, member, count);

        while (atomic_load_explicit(&slot->count, memory_order_acquire) != count)
            if (hy_wait_step(&wait))
                hy_record_collective_wait(&wait, call, &team->wait_group,
                                          hy_team_job_pe(team, member));
        if (HY_UNLIKELY(slot->code != signature.code || slot->argument != signature.argument))
            reject_mismatch(call, team, member);
    }
}

void hy_sync_await(const char *call, hy_team_t *team, hy_signature_t signature)
{
    hy_record_progress(call);
    await_each(call, team, team->group_members, false, signature);
    if (team->is_group_leader)
        hy_sync_post(group_slot(team, team->me, team->sync_count), team->sync_count, signature);
    await_each(call, team, team->leaders, true, signature);
}

void hy_sync_across(const char *call, hy_team_t *team, hy_signature_t signature)
{
    if (HY_LIKELY(!team->node_team))
        return;
    if (team->node_team->me == 0)
        hy_leaders_allreduce(call, team, signature, NULL, 0, NULL);
    hy_sync_with_data(call, team->node_team, signature, NULL, 0);
}

void hy_sync(const char *call, hy_team_t *team, hy_signature_t signature)
{
    hy_sync_with_data(call, hy_team_on_node(team), signature, NULL, 0);
    hy_sync_across(call, team, signature);
}

void hy_sync_last(const char *call, hy_team_t *team)
{
    const hy_team_t *node_team = hy_team_on_node(team);
    _Atomic int *finished = &node_team->blocks[node_team->me]->finished;

    hy_sync(call, team, hy_signature(HY_SYNC_DESTROY, 0, 0));
    for (int member = 0; member < node_team->size; member++)
        atomic_fetch_add_explicit(&node_team->blocks[member]->finished, 1, memory_order_release);
    for (hy_wait_t wait = {0};
         atomic_load_explicit(finished, memory_order_acquire) < node_team->size;)
        if (hy_wait_step(&wait))
            hy_record_wait(&wait, HY_WAIT_TRAFFIC, call, "the other members to leave the team");
}

static void take_least(void *results, const void *left, const void *right, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += sizeof(uint64_t)) {
        const uint64_t least = hy_min(halyard_word_from((const char *)left + at, sizeof least),
                                      halyard_word_from((const char *)right + at, sizeof least));

        memcpy((char *)results + at, &least, sizeof least);
    }
}

/* A group leader passes on its group's result, so nobody reads more slots than in any sync. */
static void combine_on_node(const char *call, hy_team_t *team, hy_signature_t signature, void *data,
                            size_t bytes, hy_combiner_t *combine)
{
    hy_sync_arrive(team, signature, data, bytes);
    hy_record_progress(call);
    await_each(call, team, team->group_members, false, signature);
    for (int i = 0; i < team->group_members.count; i++)
        combine(data, data, hy_sync_data(team, team->group_members.list[i]), bytes);
    if (team->is_group_leader) {
        hy_sync_slot_t *slot = group_slot(team, team->me, team->sync_count);

        memcpy(slot->data, data, bytes);
        hy_sync_post(slot, team->sync_count, signature);
    }
    await_each(call, team, team->leaders, true, signature);
    for (int i = 0; i < team->leaders.count; i++)
        combine(data, data, group_slot(team, team->leaders.list[i], team->sync_count)->data, bytes);
}

static void combine_in(const char *call, hy_team_t *team, hy_signature_t signature, void *data,
                       size_t bytes, hy_combiner_t *combine)
{
    hy_team_t *node_team = hy_team_on_node(team);

    combine_on_node(call, node_team, signature, data, bytes, combine);
    if (!team->node_team)
        return;
    if (node_team->me == 0)
        hy_leaders_allreduce(call, team, signature, data, bytes, combine);
    hy_sync_with_data(call, node_team, signature, data, bytes);
    memcpy(data, hy_sync_data(node_team, 0), bytes);
}

void hy_sync_combine(const char *call, hy_team_t *team, void *data, size_t bytes,
                     hy_combiner_t *combine)
{
    combine_in(call, team, hy_signature(HY_SYNC_INTERNAL, 0, 0), data, bytes, combine);
}

uint64_t hy_sync_least(const char *call, hy_team_t *team, uint64_t value)
{
    hy_sync_combine(call, team, &value, sizeof value, take_least);
    return value;
}

uint64_t hy_sync_most(const char *call, hy_team_t *team, uint64_t value)
{
    return ~hy_sync_least(call, team, ~value);
}

bool hy_sync_is_same_in(const char *call, hy_team_t *team, hy_signature_t signature, uint64_t value)
{
    uint64_t values[2] = {value, ~value};

    combine_in(call, team, signature, values, sizeof values, take_least);
    return values[0] == ~values[1];
}

bool hy_sync_is_same(const char *call, hy_team_t *team, uint64_t value)
{
    return hy_sync_is_same_in(call, team, hy_signature(HY_SYNC_INTERNAL, 0, 0), value);
}

bool hy_sync_agree(const char *call, hy_team_t *team, bool ok, const hy_reason_t *why)
{
    const int first_to_fail =
        (int)hy_sync_least(call, team, (uint64_t)(ok ? team->size : team->me));

    if (first_to_fail == team->size)
        return true;
    if (first_to_fail == team->me && why)
        hy_warn(call, "%s", why->text);
    /* The others may exit over the failure, and the launcher would then end us unheard. */
    hy_sync(call, team, hy_signature(HY_SYNC_INTERNAL, 0, 0));
    return false;
}
