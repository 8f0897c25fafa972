/*
 * The meeting of a team's CPU threads, under every collective.
 *
 * Each member writes one cache line, which carries the call's signature and a little data. In a
 * small team everyone reads all the others' lines. In a large one a leader reads those of its
 * group, and everyone reads the leaders'.
 */
#ifndef HY_CORE_SYNC_H
#define HY_CORE_SYNC_H

#include "core/signature.h"
#include "core/team.h"
#include "util/error.h"

enum { HY_SYNC_PAYLOAD_BYTES = 48, HY_SYNC_TURNS = 4 };

typedef struct {
    _Alignas(HY_CACHE_LINE) _Atomic uint32_t count; /* The owner's `syncs`, written last. */
    uint32_t code;
    uint64_t argument;
    char payload[HY_SYNC_PAYLOAD_BYTES];
} hy_sync_line_t;

_Static_assert(sizeof(hy_sync_line_t) == HY_CACHE_LINE, "a sync must move one line per member");

/*
 * Syncs take turns with the lines, so a fast member cannot overwrite one that is still being read:
 * first it must pass the next sync, which the reader has to enter.
 */
struct hy_sync_block {
    struct {
        _Alignas(HY_CACHE_PAIR) hy_sync_line_t own;
        hy_sync_line_t group;
    } turns[HY_SYNC_TURNS];
    _Atomic int departed; /* How many members will never read this block again. */
};

/* Returns once all members have entered. Each then sees what the others wrote before entering. */
void hy_sync(const char *call, hy_team_t *team, hy_signature_t signature);

/* Its two halves, for a caller with private work to do in between. */
void hy_sync_arrive(hy_team_t *team, hy_signature_t signature);
void hy_sync_await(const char *call, hy_team_t *team, hy_signature_t signature);

/* A team's last sync. On return, nobody reads the caller's block any more. */
void hy_sync_depart(const char *call, hy_team_t *team);

HY_INLINE hy_sync_line_t *hy_sync_line(const hy_team_t *team, int member, uint32_t count)
{
    return &team->blocks[member]->turns[count % HY_SYNC_TURNS].own;
}

/* Where to put data for the next sync. */
HY_INLINE void *hy_sync_outbox(const hy_team_t *team)
{
    return hy_sync_line(team, team->me, team->syncs + 1)->payload;
}

/* The data that `member` gave to the latest sync. It lasts until the caller's next. */
HY_INLINE const void *hy_sync_inbox(const hy_team_t *team, int member)
{
    return hy_sync_line(team, member, team->syncs)->payload;
}

/* `bytes` is at most HY_SYNC_PAYLOAD_BYTES. */
void hy_sync_allgather(const char *call, hy_team_t *team, const void *mine, void *all,
                       size_t bytes);

/* Whether all members passed true. If not, the first that failed prints `why`, unless NULL. */
bool hy_sync_agree(const char *call, hy_team_t *team, bool ok, const hy_reason_t *why);

#endif
