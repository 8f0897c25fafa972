#include "coll/node/rounds.h"

#include "memory/bounce.h"

_Static_assert(2 * HY_LARGEST_PIECE <= HY_BOUNCE_BYTES, "a piece must fit half a bounce buffer");

static bool has_one_share(const hy_rounds_t *rounds)
{
    return !rounds->shares && rounds->stride == 0;
}

static size_t choose_piece(const hy_rounds_t *rounds)
{
    const size_t cells = has_one_share(rounds) ? 1 : (size_t)rounds->team->size;

    return hy_max(hy_round_down(HY_LARGEST_PIECE / cells, HY_CACHE_LINE), HY_CACHE_LINE);
}

/* Each half of a bounce buffer has a cell for each share. */
static size_t cell_offset(const hy_rounds_t *rounds, int member)
{
    return has_one_share(rounds) ? 0 : (size_t)member * rounds->piece;
}

/* The caller's cell for `member`, in the half that goes with the sync of this number. */
static char *own_cell(const hy_rounds_t *rounds, int member, uint32_t sync_count)
{
    return rounds->bounce + sync_count % 2 * (HY_BOUNCE_BYTES / 2) + cell_offset(rounds, member);
}

/*
 * Two members that both stage shares for each other swap their cells after each round: each fills
 * the one that it has just read. Its cache owns those lines, so they move once a round and not
 * twice. Those cells stay in the halves of the first round.
 */
static bool swaps_cells_with(const hy_rounds_t *rounds, int member)
{
    return rounds->bounce && !rounds->has_results && rounds->root == HY_ANY_PE &&
           !has_one_share(rounds) && hy_rounds_slot(rounds, member)->source.is_staged;
}

/* The member's cell for the caller, in the half that it has published. */
static char *cell_of_member(const hy_rounds_t *rounds, int member, hy_published_t published)
{
    return hy_peer_address((hy_sym_offset_t){published.region, published.offset},
                           hy_team_job_pe(rounds->team, member)) +
           cell_offset(rounds, rounds->team->me);
}

/* Where the caller puts its piece for `member`, before the sync of the current round. */
static char *cell_to_fill(const hy_rounds_t *rounds, int member)
{
    if (rounds->is_odd && swaps_cells_with(rounds, member))
        return cell_of_member(rounds, member, hy_rounds_slot(rounds, member)->source);
    return own_cell(rounds, member, rounds->team->sync_count + 1);
}

/*
 * Copies the pieces at `done` into their cells, or the results out of the half of the sync before
 * the latest. The caller works on its own share in place. A single share with results is member
 * 0's.
 */
static void copy_cells(const hy_rounds_t *rounds, size_t done, bool is_in)
{
    const hy_team_t *team = rounds->team;
    const hy_array_t *array = is_in ? &rounds->source : &rounds->dest;
    const bool is_one = has_one_share(rounds);

    for (int member = 0; member < (is_one ? 1 : team->size); member++) {
        const hy_share_t share = hy_rounds_share(rounds, member);
        const size_t bytes = hy_min(hy_saturating_subtract(share.bytes, done), rounds->piece);

        if (bytes == 0 || (member == team->me && (!is_one || rounds->has_results)))
            continue;

        char *cell =
            is_in ? cell_to_fill(rounds, member) : own_cell(rounds, member, team->sync_count - 1);
        char *part = array->address + hy_layout_offset(rounds->layout, share.offset + done);
        if (!is_in && array->is_direct && hy_rounds_are_streamed(rounds, bytes))
            hy_copy_part(part, cell, bytes, true);
        else
            hy_array_copy_strided(rounds->call, team, is_in ? cell : part, is_in ? part : cell,
                                  hy_layout_packed(rounds->layout), rounds->layout, bytes,
                                  array->is_direct);
    }
}

static hy_published_t publish(const hy_rounds_t *rounds, hy_array_t array)
{
    if (array.is_shared)
        return hy_published_in_place(array);
    return (hy_published_t){HY_BOUNCE_REGION,
                            hy_region_offset(&hy_regions[HY_BOUNCE_REGION],
                                             own_cell(rounds, 0, rounds->team->sync_count + 1)),
                            true, rounds->bounce == rounds->team->bounce};
}

static void post_round(hy_rounds_t *rounds)
{
    if (!rounds->source.is_shared)
        copy_cells(rounds, rounds->done, true);
    hy_rounds_post(rounds, publish(rounds, rounds->source),
                   publish(rounds, rounds->has_results ? rounds->dest : rounds->source));
}

/* A task's team ends with no last sync, so it keeps no buffer. */
void hy_rounds_stage_first(hy_rounds_t *rounds)
{
    hy_team_t *team = rounds->team;

    rounds->bounce = team->bounce ? team->bounce : hy_bounce_take(rounds->call);
    if (!team->bounce && !hy_team_is_polled(team) && hy_bounce_try_keep())
        team->bounce = rounds->bounce;
    rounds->piece = choose_piece(rounds);
    post_round(rounds);
}

void hy_rounds_plan(hy_rounds_t *rounds)
{
    const bool has_root = rounds->root != HY_ANY_PE, has_results = rounds->has_results;
    const int end = has_root ? rounds->root + 1 : rounds->team->size;
    bool are_all_kept = true;

    if (!rounds->bounce)
        rounds->piece = choose_piece(rounds);
    rounds->is_any_staged = true;
    rounds->longest_share = has_results ? hy_rounds_own_longest_share(rounds) : 0;
    for (int member = has_root ? rounds->root : 0; member < end && !has_results; member++) {
        const hy_round_slot_t *slot = hy_rounds_slot(rounds, member);

        are_all_kept &= slot->source.is_kept;
        rounds->longest_share = hy_max(rounds->longest_share, slot->longest_share);
    }
    rounds->needs_last_sync = has_results || !are_all_kept || rounds->longest_share > rounds->piece;
}

/* The results of a round are complete after the next sync, and its half is refilled after that. */
bool hy_rounds_next_staged(hy_rounds_t *rounds)
{
    const size_t done = rounds->done;
    const bool goes_on = rounds->longest_share - done > rounds->piece;

    if (goes_on) {
        rounds->done += rounds->piece;
        rounds->is_odd = !rounds->is_odd;
        post_round(rounds);
        hy_sync_await(rounds->call, rounds->team, rounds->signature);
    } else if (rounds->needs_last_sync) {
        hy_sync_with_data(rounds->call, rounds->team, rounds->signature, NULL, 0);
    }
    if (rounds->has_results && !rounds->dest.is_shared) {
        copy_cells(rounds, done, false);
        hy_coll_flush(rounds->call, rounds->team);
    }
    if (!goes_on && rounds->bounce && rounds->bounce != rounds->team->bounce)
        hy_bounce_give_back(rounds->call, rounds->bounce);
    return goes_on;
}

char *hy_rounds_staged_piece(const hy_rounds_t *rounds, int member, hy_published_t published)
{
    if (rounds->is_odd && swaps_cells_with(rounds, member))
        return own_cell(rounds, member, rounds->team->sync_count - 1);
    return cell_of_member(rounds, member, published);
}

void hy_rounds_read_any(const hy_rounds_t *rounds, hy_piece_t piece, size_t at, size_t bytes,
                        void *to, hy_layout_t layout)
{
    const hy_layout_t own = piece.is_packed ? hy_layout_packed(rounds->layout) : rounds->layout;
    const halyard_strides_t strides = hy_layout_strides(layout, own, bytes);
    const char *from = piece.address + hy_layout_offset(own, at);

    if (piece.pe != HY_ANY_PE)
        hy_get_strided(rounds->call, rounds->team->context, to, from, &strides, piece.pe);
    else
        hy_array_copy_any(rounds->call, rounds->team, to, from, &strides);
}
