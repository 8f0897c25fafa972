/*
 * The barrier of a team's CPU threads, under every collective.
 *
 * Each member writes a sync slot, which carries the call's signature and a little data. In a small
 * team everyone reads all the others' slots. In a large one a group leader reads those of its
 * group, and everyone reads the group leaders'.
 *
 * Slots serve within a node. In a team that spans nodes each node team syncs in that way, before
 * and after the leaders sync with each other.
 *
 * A slot has a cache line to itself, except in a team of two. Those share one, so that the transfer
 * that lets a member write its slot also brings it the other's.
 */
#ifndef HY_TEAM_SYNC_H
#define HY_TEAM_SYNC_H

#include "shm/copy.h"
#include "team/leaders.h"
#include "team/signature.h"
#include "team/team.h"
#include "util/error.h"

/* Every team's slots can carry the least, and those with a whole line the most. */
enum { HY_SYNC_LEAST_BYTES = 16, HY_SYNC_MOST_BYTES = 48 };

typedef struct {
    _Atomic uint32_t count; /* The owner's `sync_count`, written last. */
    uint32_t code;
    uint64_t argument;
    char data[];
} hy_sync_slot_t;

_Static_assert(sizeof(hy_sync_slot_t) + HY_SYNC_MOST_BYTES == HY_CACHE_LINE &&
                   sizeof(hy_sync_slot_t) + HY_SYNC_LEAST_BYTES == HY_CACHE_LINE / 2,
               "a slot must fill a line, or half of one");

/*
 * Consecutive syncs alternate between two lines, so a fast member cannot overwrite a slot that is
 * still being read: first it must pass the next sync, which the reader has to enter.
 */
struct hy_sync_block {
    struct {
        _Alignas(HY_CACHE_PAIR) char own[HY_CACHE_LINE];
        char group[HY_CACHE_LINE];
    } lines[2];
    _Atomic int finished; /* How many members will never use this block again. */

    /* The state of runtime/mixed_barrier.c. */
    _Atomic uint32_t stream_barriers;
    bool has_captured_barrier;
    _Alignas(HY_CACHE_LINE) _Atomic uint64_t arrivals[2];
};

_Static_assert(sizeof(hy_sync_block_t) <= 384, "docs/model.md promises room for 43,000 teams");

/* Returns once all members have entered. Each then sees what the others wrote before entering. */
void hy_sync(const char *call, hy_team_t *team, hy_signature_t signature);

/* A team's last sync. On return, nobody reads the caller's block any more. */
void hy_sync_last(const char *call, hy_team_t *team);

HY_INLINE size_t hy_sync_capacity(const hy_team_t *team)
{
    return team->size == 2 ? HY_SYNC_LEAST_BYTES : HY_SYNC_MOST_BYTES;
}

HY_INLINE hy_sync_slot_t *hy_sync_slot(const hy_team_t *team, int member, uint32_t count)
{
    if (team->size == 2)
        return (hy_sync_slot_t *)&team->blocks[0]->lines[count % 2].own[member * HY_CACHE_LINE / 2];
    return (hy_sync_slot_t *)team->blocks[member]->lines[count % 2].own;
}

HY_INLINE void hy_sync_post(hy_sync_slot_t *slot, uint32_t count, hy_signature_t signature)
{
    slot->code = signature.code;
    slot->argument = signature.argument;
    atomic_store_explicit(&slot->count, count, memory_order_release);
}

/*
 * Within a node: a sync's two halves, for a caller with private work to do in between, or with data
 * for the others of at most hy_sync_capacity bytes.
 */
HY_INLINE void hy_sync_arrive(hy_team_t *team, hy_signature_t signature, const void *data,
                              size_t bytes)
{
    const uint32_t count = ++team->sync_count;
    hy_sync_slot_t *slot = hy_sync_slot(team, team->me, count);

    hy_copy(slot->data, data, bytes);
    hy_sync_post(slot, count, signature);
}

void hy_sync_await(const char *call, hy_team_t *team, hy_signature_t signature);

HY_INLINE void hy_sync_with_data(const char *call, hy_team_t *team, hy_signature_t signature,
                                 const void *data, size_t bytes)
{
    hy_sync_arrive(team, signature, data, bytes);
    hy_sync_await(call, team, signature);
}

/* The data that `member` gave to the latest sync. It lasts until the caller's next. */
HY_INLINE const void *hy_sync_data(const hy_team_t *team, int member)
{
    return hy_sync_slot(team, member, team->sync_count)->data;
}

/* Where the caller's data for its next sync goes, if it writes that itself. */
HY_INLINE void *hy_sync_next_data(const hy_team_t *team)
{
    return hy_sync_slot(team, team->me, team->sync_count + 1)->data;
}

/* Completes a sync of `team` after that of its node team. */
void hy_sync_across(const char *call, hy_team_t *team, hy_signature_t signature);

/*
 * Combines the members' `data`, of at most HY_SYNC_LEAST_BYTES. A term may be combined twice, and
 * each member may combine them in another order.
 */
void hy_sync_combine(const char *call, hy_team_t *team, void *data, size_t bytes,
                     hy_combiner_t *combine);

/* The least and the most of the members' values, and whether they all passed the same. */
uint64_t hy_sync_least(const char *call, hy_team_t *team, uint64_t value);
uint64_t hy_sync_most(const char *call, hy_team_t *team, uint64_t value);
bool hy_sync_is_same(const char *call, hy_team_t *team, uint64_t value);

/* The last of those, as a sync of one of the program's collectives. */
bool hy_sync_is_same_in(const char *call, hy_team_t *team, hy_signature_t signature,
                        uint64_t value);

/* Whether all members passed true. If not, the first that failed prints `why`, unless NULL. */
bool hy_sync_agree(const char *call, hy_team_t *team, bool ok, const hy_reason_t *why);

#endif
