#include "core/sync.h"

#include "util/wait.h"

#include <string.h>

static _Noreturn void reject_mismatch(const char *call, const hy_team_t *team, int member)
{
    const int members[] = {team->me, member};
    char texts[2][128];

    for (int i = 0; i < 2; i++) {
        const hy_sync_card_t *card = hy_sync_card(team, members[i], team->syncs);

        hy_signature_describe((hy_signature_t){card->code, card->argument}, texts[i],
                              sizeof texts[i]);
    }
    hy_fatal(call,
             "PE %d %s, but PE %d %s; make the same collective calls in the same order on all PEs",
             hy_team_job_pe(team, team->me), texts[0], hy_team_job_pe(team, member), texts[1]);
}

HY_INLINE hy_sync_card_t *group_card(const hy_team_t *team, int leader, uint32_t count)
{
    return (hy_sync_card_t *)team->blocks[leader]->turns[count % 2].group;
}

HY_INLINE void await_each(const char *call, const hy_team_t *team, hy_members_t members,
                          bool as_leaders, hy_signature_t signature)
{
    const uint32_t count = team->syncs;
    hy_wait_t wait = {0};

    for (int i = 0; i < members.count; i++) {
        const int member = members.list[i];
        const hy_sync_card_t *card =
            as_leaders ? group_card(team, member, count) : hy_sync_card(team, member, count);

        while (atomic_load_explicit(&card->count, memory_order_acquire) != count)
            hy_wait_step(&wait);
        if (HY_UNLIKELY(card->code != signature.code || card->argument != signature.argument))
            reject_mismatch(call, team, member);
    }
}

void hy_sync_await(const char *call, hy_team_t *team, hy_signature_t signature)
{
    await_each(call, team, team->mates, false, signature);
    if (team->leads)
        hy_sync_post(group_card(team, team->me, team->syncs), team->syncs, signature);
    await_each(call, team, team->leaders, true, signature);
}

void hy_sync(const char *call, hy_team_t *team, hy_signature_t signature)
{
    hy_sync_carry(call, team, signature, NULL, 0);
}

void hy_sync_depart(const char *call, hy_team_t *team)
{
    _Atomic int *departed = &team->blocks[team->me]->departed;

    hy_sync(call, team, hy_signature(HY_SYNC_DESTROY, 0, 0));
    for (int member = 0; member < team->size; member++)
        atomic_fetch_add_explicit(&team->blocks[member]->departed, 1, memory_order_release);
    for (hy_wait_t wait = {0}; atomic_load_explicit(departed, memory_order_acquire) < team->size;)
        hy_wait_step(&wait);
}

void hy_sync_allgather(const char *call, hy_team_t *team, const void *mine, void *all, size_t bytes)
{
    for (size_t done = 0; done < bytes; done += hy_sync_capacity(team)) {
        const size_t piece = hy_min(bytes - done, hy_sync_capacity(team));

        hy_sync_carry(call, team, hy_signature(HY_SYNC_INTERNAL, 0, bytes),
                      (const char *)mine + done, piece);
        for (int member = 0; member < team->size; member++)
            memcpy((char *)all + (size_t)member * bytes + done, hy_sync_inbox(team, member), piece);
    }
}

bool hy_sync_agree(const char *call, hy_team_t *team, bool ok, const hy_reason_t *why)
{
    hy_sync_carry(call, team, hy_signature(HY_SYNC_INTERNAL, 0, 0), &ok, sizeof ok);
    for (int member = 0; member < team->size; member++) {
        if (*(const bool *)hy_sync_inbox(team, member))
            continue;
        if (member == team->me && why)
            hy_warn(call, "%s", why->text);
        /* The others may exit over the failure, and the launcher would then end us unheard. */
        hy_sync(call, team, hy_signature(HY_SYNC_INTERNAL, 0, 0));
        return false;
    }
    return true;
}
