/* Terms are combined in team order, so every run gives the same results. */
#include "coll/node/reduce.h"

#include "coll/access.h"
#include "gpu/gpu.h"

#include <stdlib.h>

/* A tile of results stays in the first cache, unless each takes a request: then in the second. */
enum { TILE_BYTES = 8192, REQUESTED_TILE_BYTES = 256 * 1024 };

/* Where the results of the caller's share go. */
typedef enum { TO_ALL, TO_TWO_AS_FLOATS, TO_SELF, TO_SELF_AS_PARTIALS } delivery_t;

typedef struct {
    hy_rounds_t rounds;
    halyard_reduction_t kind;
    delivery_t delivery;
    hy_accumulator_t accumulator;
    hy_share_t share; /* The caller's, which it alone touches in all members' arrays. */
} reducer_t;

/* A part of the current piece, and scratch for it. Only an accumulator that rounds has `rounded`.
 */
typedef struct {
    size_t at, bytes;
    char *partials, *terms, *rounded;
} tile_t;

/* Call this while a sync is under way, which hides its time. A task's thread can change. */
HY_INLINE hy_accumulator_t accumulator_for(const hy_team_t *team, const hy_reduction_t *reduction)
{
    return hy_accumulator(hy_team_is_polled(team) ? reduction->kind
                                                  : hy_reduction_for_thread(reduction->kind),
                          reduction->element, reduction->bytes);
}

/* The terms travel in the sync slots, so one sync is enough. The caller's start at `offset`. */
HY_INLINE void reduce_eager(const char *call, hy_team_t *team, const hy_reduction_t *reduction,
                            size_t source_bytes, size_t offset)
{
    _Alignas(max_align_t) char terms[HY_SYNC_MOST_BYTES], partials[2 * HY_SYNC_MOST_BYTES];
    const halyard_reduction_t kind = reduction->kind;
    const size_t bytes = reduction->bytes;
    const char *source = reduction->source.address;

    if (HY_UNLIKELY(!reduction->source.is_direct)) {
        hy_array_copy(call, team, terms, source, source_bytes, false);
        source = terms;
    }
    hy_sync_arrive(team, reduction->signature, source, source_bytes);

    const hy_accumulator_t accumulator = accumulator_for(team, reduction);
    const int members = hy_term_count(kind, team->me, team->size);
    hy_sync_await(call, team, reduction->signature);

    if (members > 0)
        hy_accumulator_start(&accumulator, partials, (const char *)hy_sync_data(team, 0) + offset,
                             bytes);
    else
        memset(partials, 0, sizeof partials);
    for (int member = 1; member < members; member++)
        accumulator.add_terms(partials, partials, (const char *)hy_sync_data(team, member) + offset,
                              bytes);
    hy_array_copy(call, team, reduction->dest.address,
                  hy_accumulator_results(&accumulator, terms, partials, bytes), bytes,
                  reduction->dest.is_direct);
    hy_coll_flush(call, team);
}

/* Returns where the member's terms can be read: in place, or in `scratch`. */
HY_INLINE const char *terms_of(const reducer_t *reducer, const tile_t *tile, int member,
                               char *scratch, bool must_copy)
{
    const hy_piece_t piece = hy_rounds_source(&reducer->rounds, member, reducer->share.offset);

    if (!must_copy && piece.is_direct)
        return piece.address + tile->at;
    hy_rounds_read(&reducer->rounds, piece, tile->at, tile->bytes, scratch);
    return scratch;
}

/* A reduce-scatter's dest has only the caller's share. */
HY_INLINE hy_piece_t dest_of(const reducer_t *reducer, int member)
{
    return hy_rounds_dest(&reducer->rounds, member,
                          reducer->rounds.has_results ? reducer->share.offset : 0);
}

HY_INLINE void deliver(const reducer_t *reducer, const tile_t *tile, int member,
                       const char *results)
{
    hy_rounds_write(&reducer->rounds, dest_of(reducer, member), tile->at, tile->bytes, results);
}

static const char *results_of(const reducer_t *reducer, const tile_t *tile, const char *partials)
{
    return hy_accumulator_results(&reducer->accumulator, tile->rounded, partials, tile->bytes);
}

/* Returns where the partial results are that the first member's terms make. */
HY_INLINE const char *start_tile(const reducer_t *reducer, const tile_t *tile, bool must_copy)
{
    if (!reducer->accumulator.widen)
        return terms_of(reducer, tile, 0, tile->partials, must_copy);
    reducer->accumulator.widen(tile->partials, terms_of(reducer, tile, 0, tile->terms, false),
                               tile->bytes);
    return tile->partials;
}

/* In both, a member's terms are read before its results are written, so dest may be source. */
static void scan_tile(const reducer_t *reducer, const tile_t *tile)
{
    const bool exclusive = reducer->kind == HALYARD_SUM_EXSCAN;
    const char *so_far = start_tile(reducer, tile, true);

    deliver(reducer, tile, 0,
            exclusive ? memset(tile->terms, 0, tile->bytes) : results_of(reducer, tile, so_far));
    for (int member = 1; member < reducer->rounds.team->size; member++) {
        const char *terms = terms_of(reducer, tile, member, tile->terms, exclusive);

        if (exclusive)
            deliver(reducer, tile, member, results_of(reducer, tile, so_far));
        reducer->accumulator.add_terms(tile->partials, so_far, terms, tile->bytes);
        if (!exclusive)
            deliver(reducer, tile, member, results_of(reducer, tile, so_far));
    }
}

static void reduce_tile(const reducer_t *reducer, const tile_t *tile)
{
    const hy_rounds_t *rounds = &reducer->rounds;
    const hy_team_t *team = rounds->team;
    const bool ends_in_dest =
        team->size > 1 && rounds->dest.is_direct && !reducer->accumulator.round;
    const char *so_far = start_tile(reducer, tile, team->size == 1);

    for (int member = 1; member < team->size; member++) {
        char *results = ends_in_dest && member == team->size - 1
                            ? dest_of(reducer, team->me).address + tile->at
                            : tile->partials;

        reducer->accumulator.add_terms(
            results, so_far, terms_of(reducer, tile, member, tile->terms, false), tile->bytes);
        so_far = results;
    }
    if (reducer->delivery == TO_TWO_AS_FLOATS) {
        hy_floats_split(tile->rounded, tile->terms, so_far, tile->bytes);
        deliver(reducer, tile, 0, tile->rounded);
        deliver(reducer, tile, 1, tile->terms);
    } else if (reducer->delivery == TO_SELF_AS_PARTIALS && reducer->accumulator.round) {
        hy_copy(rounds->dest.address + 2 * (rounds->done + tile->at), so_far, 2 * tile->bytes);
    } else {
        so_far = results_of(reducer, tile, so_far);
        if (!ends_in_dest)
            deliver(reducer, tile, team->me, so_far);
        for (int member = 0; member < team->size && reducer->delivery == TO_ALL; member++)
            if (member != team->me)
                deliver(reducer, tile, member, so_far);
    }
}

/*
 * `scratch` has twice `tile_bytes`. With partial results in floats, a tile has half as many terms.
 */
static void reduce_tiles(const reducer_t *reducer, size_t bytes, char *scratch, size_t tile_bytes)
{
    const hy_team_t *team = reducer->rounds.team;
    const size_t step = reducer->accumulator.widen ? tile_bytes / 2 : tile_bytes;
    tile_t tile = {0, 0, scratch, scratch + tile_bytes, scratch + tile_bytes + step};

    for (; tile.at < bytes; tile.at += step) {
        tile.bytes = hy_min(step, bytes - tile.at);
        (reducer->kind > HALYARD_SUM ? scan_tile : reduce_tile)(reducer, &tile);
        if (hy_team_is_polled(team) &&
            (tile.at + step) % (HY_BYTES_BETWEEN_YIELDS / (size_t)team->size) < step)
            hy_fiber_yield(true);
    }
}

static bool takes_requests(const reducer_t *reducer)
{
    const hy_rounds_t *rounds = &reducer->rounds;
    const int next = (rounds->team->me + 1) % rounds->team->size;

    return !rounds->source.is_direct || !rounds->dest.is_direct ||
           !hy_rounds_source(rounds, next, 0).is_direct ||
           (rounds->has_results && !hy_rounds_dest(rounds, next, 0).is_direct);
}

static void reduce_piece(const reducer_t *reducer)
{
    const size_t bytes = hy_rounds_piece_bytes(&reducer->rounds, reducer->share.bytes);

    if (bytes > TILE_BYTES && takes_requests(reducer)) {
        const size_t tile_bytes = hy_min(hy_round_up(bytes, HY_CACHE_LINE), REQUESTED_TILE_BYTES);
        char *tiles = hy_allocate(reducer->rounds.call, 2, tile_bytes);

        reduce_tiles(reducer, bytes, tiles, tile_bytes);
        free(tiles);
    } else if (bytes > 0) {
        _Alignas(HY_CACHE_LINE) char tiles[2 * TILE_BYTES];

        reduce_tiles(reducer, bytes, tiles, TILE_BYTES);
    }
}

/* Whether all members passed the same two arrays of the GPU heap. */
static bool is_all_on_gpu(const hy_rounds_t *rounds)
{
    const hy_round_slot_t *own = hy_rounds_slot(rounds, rounds->team->me);
    bool is_on_gpu =
        own->dest.region == SHMEMX_SPACE_DEVICE && own->source.region == SHMEMX_SPACE_DEVICE;

    for (int member = 0; member < rounds->team->size && is_on_gpu; member++)
        is_on_gpu = memcmp(hy_rounds_slot(rounds, member), own, sizeof *own) == 0;
    return is_on_gpu;
}

HY_INLINE void run(reducer_t *reducer, const hy_reduction_t *reduction, delivery_t delivery)
{
    hy_rounds_t *rounds = &reducer->rounds;

    hy_rounds_arrive(rounds);
    reducer->kind = reduction->kind;
    reducer->delivery = delivery;
    reducer->accumulator = accumulator_for(rounds->team, reduction);
    reducer->share = hy_rounds_share(rounds, rounds->team->me);

    /* A task launches no kernel, which could queue behind the one that waits for the task. */
    const bool may_launch =
        delivery == TO_ALL && !rounds->dest.is_direct && !hy_team_is_polled(rounds->team);
    hy_rounds_await(rounds);

    const bool is_done = may_launch && is_all_on_gpu(rounds) &&
                         hy_gpu_reduce_block(rounds->call, rounds->team, rounds->dest.address,
                                             rounds->source.address, reduction->bytes,
                                             reduction->kind, reduction->element);
    do {
        if (!is_done)
            reduce_piece(reducer);
    } while (hy_rounds_next(rounds));
}

/* Each member works out one slice for everyone. */
static void reduce_by_slices(const char *call, hy_team_t *team, const hy_reduction_t *reduction,
                             delivery_t delivery)
{
    const size_t slice = halyard_reduce_block_bytes(reduction->bytes, team->size);
    reducer_t reducer;

    hy_coll_init_reduction_rounds(&reducer.rounds, call, team, reduction);
    reducer.rounds.share_bytes = reducer.rounds.stride = slice;
    run(&reducer, reduction, delivery);
}

void hy_coll_node_reduce(const char *call, hy_team_t *team, const hy_reduction_t *reduction)
{
    if (reduction->bytes <= hy_sync_capacity(team))
        reduce_eager(call, team, reduction, reduction->bytes, 0);
    else
        reduce_by_slices(call, team, reduction, TO_ALL);
}

void hy_coll_node_reduce_to_floats(const char *call, hy_team_t *node_team,
                                   const hy_reduction_t *reduction)
{
    reduce_by_slices(call, node_team, reduction, TO_TWO_AS_FLOATS);
}

static void reduce_blocks(const char *call, hy_team_t *team, const hy_reduction_t *reduction,
                          int blocks, size_t stride, delivery_t delivery)
{
    reducer_t reducer;

    hy_coll_init_reduction_rounds(&reducer.rounds, call, team, reduction);
    reducer.rounds.has_results = false;
    reducer.rounds.stride = stride;
    reducer.rounds.bytes = (size_t)(blocks - 1) * stride + reduction->bytes;
    run(&reducer, reduction, delivery);
}

void hy_coll_node_reduce_scatter(const char *call, hy_team_t *team, const hy_reduction_t *reduction)
{
    const size_t bytes = reduction->bytes, total = bytes * (size_t)team->size;

    if (total <= hy_sync_capacity(team))
        reduce_eager(call, team, reduction, total, bytes * (size_t)team->me);
    else
        reduce_blocks(call, team, reduction, team->size, bytes, TO_SELF);
}

void hy_coll_node_reduce_scatter_partly(const char *call, hy_team_t *node_team,
                                        const hy_reduction_t *reduction, int blocks, size_t stride)
{
    reduce_blocks(call, node_team, reduction, blocks, stride, TO_SELF_AS_PARTIALS);
}
