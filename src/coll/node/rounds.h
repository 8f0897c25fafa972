/*
 * How the members of a collective within one node reach each other's arrays, if those are too large
 * to travel in the sync slots.
 *
 * A member's source has one share for all members, or a share for each. Its slot says where the
 * arrays are, the members work on them in place, and a second sync tells them that they are free.
 *
 * A member whose arrays the others cannot reach stages them in a bounce buffer. If any member does,
 * all work in rounds, on one piece of each share at a time. Rounds alternate between the halves of
 * the buffer, as syncs do between slots, so each round needs one sync. If one round is enough, and
 * all sources are in buffers that the team keeps, the second sync is not needed.
 *
 *     hy_rounds_begin(&rounds);
 *     do
 *         ...work on the current piece of the caller's shares...
 *     while (hy_rounds_next(&rounds));
 *
 * What arrays in place need is inline here, and what staging needs is in rounds.c.
 */
#ifndef HY_COLL_NODE_ROUNDS_H
#define HY_COLL_NODE_ROUNDS_H

#include "coll/access.h"
#include "coll/array.h"
#include "team/sync.h"

/* The largest piece, and then only of a source with one share. */
#define HY_LARGEST_PIECE (256 * HY_KIB)

/* A part of an array, in packed bytes. */
typedef struct {
    size_t offset, bytes;
} hy_share_t;

/* An array as the other members find it: in place, or in a bounce buffer that the team may keep. */
typedef struct {
    uint64_t region : 8, offset : 54, is_staged : 1, is_kept : 1;
} hy_published_t;

/* What the sync slots carry. */
typedef struct {
    hy_published_t source;
    union {
        hy_published_t dest; /* If the members write results. */
        size_t longest_share;
    };
} hy_round_slot_t;

_Static_assert(sizeof(hy_round_slot_t) <= HY_SYNC_LEAST_BYTES, "it must fit any sync slot");

typedef struct {
    const char *call;
    hy_team_t *team;
    hy_signature_t signature;

    /* Share i is `shares[i]`, or else starts at i * `stride`. With neither, there is one share. */
    hy_array_t source;
    hy_layout_t layout;
    size_t bytes, share_bytes, stride; /* The source's end may cut a share short. */
    const hy_share_t *shares;

    /* Only this member has a source, or with HY_ANY_PE each has. */
    int root;

    /* Each member writes the results of its share into the others' `dest`, at the same offset. */
    bool has_results;
    hy_array_t dest;

    /* The current piece is from `done` on in each share, and has `piece` bytes if any is staged. */
    size_t done, piece;
    bool is_any_staged;
    bool is_odd; /* The round's number is. */

    /* These are set only for staging. */
    char *bounce;
    size_t longest_share;
    bool needs_last_sync;
} hy_rounds_t;

/*
 * Sets up rounds of a source with one share, and no results. The caller then changes what differs.
 * An initializer would clear the whole structure, which takes as long as a tenth of a sync.
 */
HY_INLINE void hy_rounds_init(hy_rounds_t *rounds, const char *call, hy_team_t *team,
                              hy_signature_t signature, hy_array_t source, size_t bytes)
{
    rounds->call = call;
    rounds->team = team;
    rounds->signature = signature;
    rounds->source = source;
    rounds->layout = (hy_layout_t){0, 0};
    rounds->bytes = rounds->share_bytes = bytes;
    rounds->stride = rounds->done = 0;
    rounds->shares = NULL;
    rounds->root = HY_ANY_PE;
    rounds->has_results = rounds->is_any_staged = rounds->is_odd = false;
    rounds->bounce = NULL;
}

/* The part of the caller's source that is for `member`. */
HY_INLINE hy_share_t hy_rounds_share(const hy_rounds_t *rounds, int member)
{
    const size_t offset = (size_t)member * rounds->stride;

    if (HY_UNLIKELY(rounds->shares))
        return rounds->shares[member];
    return (hy_share_t){offset,
                        hy_min(rounds->share_bytes, hy_saturating_subtract(rounds->bytes, offset))};
}

HY_INLINE size_t hy_rounds_own_longest_share(const hy_rounds_t *rounds)
{
    size_t longest = hy_min(rounds->share_bytes, rounds->bytes);

    for (int member = 0; HY_UNLIKELY(rounds->shares) && member < rounds->team->size; member++)
        longest = hy_max(longest, rounds->shares[member].bytes);
    return longest;
}

HY_INLINE const hy_round_slot_t *hy_rounds_slot(const hy_rounds_t *rounds, int member)
{
    return hy_sync_data(rounds->team, member);
}

HY_INLINE hy_published_t hy_published_in_place(hy_array_t array)
{
    return (hy_published_t){array.region, array.offset, false, false};
}

HY_INLINE void hy_rounds_post(hy_rounds_t *rounds, hy_published_t source, hy_published_t dest)
{
    hy_round_slot_t *slot = hy_sync_next_data(rounds->team);

    slot->source = source;
    if (rounds->has_results)
        slot->dest = dest;
    else
        slot->longest_share = hy_rounds_own_longest_share(rounds);
    hy_sync_arrive(rounds->team, rounds->signature, NULL, 0);
}

/* The parts of the next functions that only staging needs. */
void hy_rounds_stage_first(hy_rounds_t *rounds);
void hy_rounds_plan(hy_rounds_t *rounds);
bool hy_rounds_next_staged(hy_rounds_t *rounds);

/* The two halves of hy_rounds_begin, for a caller with private work to do in between. */
HY_INLINE void hy_rounds_arrive(hy_rounds_t *rounds)
{
    const bool has_results = rounds->has_results;

    if (HY_LIKELY(rounds->source.is_shared && (!has_results || rounds->dest.is_shared)) ||
        rounds->team->size == 1)
        hy_rounds_post(rounds, hy_published_in_place(rounds->source),
                       hy_published_in_place(has_results ? rounds->dest : rounds->source));
    else
        hy_rounds_stage_first(rounds);
}

HY_INLINE void hy_rounds_await(hy_rounds_t *rounds)
{
    const bool has_root = rounds->root != HY_ANY_PE, has_results = rounds->has_results;
    const int end = has_root ? rounds->root + 1 : rounds->team->size;
    bool is_any_staged = false;

    hy_sync_await(rounds->call, rounds->team, rounds->signature);
    for (int member = has_root ? rounds->root : 0; member < end; member++) {
        const hy_round_slot_t *slot = hy_rounds_slot(rounds, member);

        is_any_staged |= slot->source.is_staged || (has_results && slot->dest.is_staged);
    }
    if (HY_UNLIKELY(is_any_staged))
        hy_rounds_plan(rounds);
}

HY_INLINE void hy_rounds_begin(hy_rounds_t *rounds)
{
    hy_rounds_arrive(rounds);
    hy_rounds_await(rounds);
}

/* Returns false after the last round. The caller's arrays are then free, and its dest complete. */
HY_INLINE bool hy_rounds_next(hy_rounds_t *rounds)
{
    hy_coll_flush(rounds->call, rounds->team);
    if (HY_UNLIKELY(rounds->is_any_staged))
        return hy_rounds_next_staged(rounds);
    hy_sync_with_data(rounds->call, rounds->team, rounds->signature, NULL, 0);
    return false;
}

/* How much of a share of `bytes` this round has. */
HY_INLINE size_t hy_rounds_piece_bytes(const hy_rounds_t *rounds, size_t bytes)
{
    if (HY_LIKELY(!rounds->is_any_staged))
        return bytes;
    return hy_min(hy_saturating_subtract(bytes, rounds->done), rounds->piece);
}

/* Whether the pieces of a long share should bypass the caches, as one copy of all of it would. */
HY_INLINE bool hy_rounds_are_streamed(const hy_rounds_t *rounds, size_t bytes)
{
    return HY_UNLIKELY(rounds->is_any_staged) && rounds->longest_share >= hy_copy_streaming_bytes &&
           rounds->layout.element == 0 && bytes > HY_COPY_INLINE_BYTES;
}

/* Where the current piece of a share is. */
typedef struct {
    char *address;
    int pe; /* The address is symmetric and this PE's. With HY_ANY_PE, it is in this process. */
    bool is_direct, is_packed;
} hy_piece_t;

char *hy_rounds_staged_piece(const hy_rounds_t *rounds, int member, hy_published_t published);

HY_INLINE hy_piece_t hy_rounds_find(const hy_rounds_t *rounds, int member, size_t offset,
                                    hy_array_t own, const hy_published_t *published)
{
    const size_t in_place = hy_layout_offset(rounds->layout, offset + rounds->done);

    if (member == rounds->team->me)
        return (hy_piece_t){own.address + in_place, HY_ANY_PE, own.is_direct, false};
    if (HY_UNLIKELY(published->is_staged))
        return (hy_piece_t){hy_rounds_staged_piece(rounds, member, *published), HY_ANY_PE, true,
                            true};

    const hy_sym_offset_t location = {published->region, published->offset};
    const int pe = hy_team_job_pe(rounds->team, member);
    if (HY_LIKELY(hy_sym_offset_is_mapped(location, pe)))
        return (hy_piece_t){hy_peer_address(location, pe) + in_place, HY_ANY_PE, true, false};
    return (hy_piece_t){hy_local_address(location) + in_place, pe, false, false};
}

/* These find the caller's share of a member's array, which starts at `offset` of that array. */
HY_INLINE hy_piece_t hy_rounds_source(const hy_rounds_t *rounds, int member, size_t offset)
{
    return hy_rounds_find(rounds, member, offset, rounds->source,
                          &hy_rounds_slot(rounds, member)->source);
}

HY_INLINE hy_piece_t hy_rounds_dest(const hy_rounds_t *rounds, int member, size_t offset)
{
    return hy_rounds_find(rounds, member, offset, rounds->dest,
                          &hy_rounds_slot(rounds, member)->dest);
}

/* The same as the next, for a source or a `to` with gaps, and for any memory. */
void hy_rounds_read_any(const hy_rounds_t *rounds, hy_piece_t piece, size_t at, size_t bytes,
                        void *to, hy_layout_t layout);

/* These move `bytes`, from `at` in a piece, to or from host memory without gaps. */
HY_INLINE void hy_rounds_read(const hy_rounds_t *rounds, hy_piece_t piece, size_t at, size_t bytes,
                              void *to)
{
    if (HY_LIKELY(piece.is_direct))
        hy_copy(to, piece.address + at, bytes);
    else
        hy_rounds_read_any(rounds, piece, at, bytes, to, rounds->layout);
}

HY_INLINE void hy_rounds_write(const hy_rounds_t *rounds, hy_piece_t piece, size_t at, size_t bytes,
                               const void *from)
{
    if (HY_LIKELY(piece.pe == HY_ANY_PE))
        hy_array_copy(rounds->call, rounds->team, piece.address + at, from, bytes, piece.is_direct);
    else
        hy_route_put(rounds->call, rounds->team->context, piece.address + at, from, bytes,
                     piece.pe);
}

#endif
