/*
 * Reductions across nodes. The order of the terms depends on where the members are and on the size,
 * but not on timing, and every member gets the same bits.
 */
#include "coll/net/reduce.h"

#include "coll/net/scan.h"
#include "coll/net/staging.h"
#include "coll/node/exchange.h"

#include <stdlib.h>

/* This bounds a leader's scratch. */
#define REDUCED_AT_ONCE (16 * HY_MIB)

/* What a leader works on. */
typedef struct {
    const char *call;
    const hy_team_t *team;
    const hy_reduction_t *reduction;
    hy_accumulator_t accumulator;
    hy_array_t terms;     /* Those of the node team, already combined. */
    const char *low_bits; /* See hy_coll_node_reduce_to_floats. Else NULL. */
} leader_t;

/* The caller frees them. */
static char *floats_of(const leader_t *leader, const char *terms, size_t bytes)
{
    char *floats = hy_allocate(leader->call, 2, bytes);

    if (leader->low_bits)
        hy_floats_join(floats, terms, leader->low_bits, bytes);
    else
        leader->accumulator.widen(floats, terms, bytes);
    return floats;
}

/* Each leader rounds its own block, so only the reduce-scatter carries floats. */
static void reduce_by_blocks(const leader_t *leader, char *work, char *partials, const char *terms,
                             size_t bytes)
{
    const char *call = leader->call;
    const hy_team_t *team = leader->team;
    const hy_accumulator_t *accumulator = &leader->accumulator;
    size_t *offsets = hy_leaders_divide(call, team, bytes);
    size_t *partial_offsets = hy_allocate(call, (size_t)team->node_runs.count + 1, sizeof *offsets);
    const int own = team->own_run;

    for (int run = 0; run <= team->node_runs.count; run++)
        partial_offsets[run] = hy_partial_bytes(accumulator, offsets[run]);
    hy_leaders_reduce_scatter(call, team, (hy_blocks_t){partials, partial_offsets}, terms,
                              accumulator->add_partials);
    hy_accumulator_results(accumulator, work + offsets[own], partials + partial_offsets[own],
                           offsets[own + 1] - offsets[own]);
    hy_leaders_allgather(call, team, (hy_blocks_t){work, offsets});
    free(partial_offsets);
    free(offsets);
}

static void lead(const leader_t *leader)
{
    const char *call = leader->call;
    const hy_reduction_t *reduction = leader->reduction;
    const hy_accumulator_t *accumulator = &leader->accumulator;
    const size_t bytes = reduction->bytes, partial_bytes = hy_partial_bytes(accumulator, bytes);
    const bool is_eager = partial_bytes <= HY_LEADERS_EAGER_BYTES;
    const char *terms = leader->terms.address;

    /* The reduce-scatter reads terms in host memory where they are. */
    const bool is_read_in_place = !is_eager && !accumulator->widen && leader->terms.is_direct;
    char *work = hy_coll_stage(call, leader->team, reduction->dest, bytes, 0, 0);
    if (work != terms && !is_read_in_place)
        hy_array_copy(call, leader->team, work, terms, bytes, leader->terms.is_direct);

    char *partials = accumulator->widen ? floats_of(leader, work, bytes) : work;

    hy_leaders_allreduce(call, leader->team, reduction->signature, partials,
                         is_eager ? partial_bytes : 0, is_eager ? accumulator->add_partials : NULL);
    if (is_eager)
        hy_accumulator_results(accumulator, work, partials, bytes);
    else
        reduce_by_blocks(leader, work, partials, is_read_in_place ? terms : partials, bytes);
    if (partials != work)
        free(partials);
    hy_array_write_back(call, leader->team, reduction->dest.address, work, bytes, NULL);
}

static void reduce_piece(const char *call, hy_team_t *team, const hy_reduction_t *reduction)
{
    hy_team_t *node_team = team->node_team;
    const bool is_leader = node_team->me == 0;
    const size_t bytes = reduction->bytes;
    char *dest = reduction->dest.address, *low_bits = NULL;
    const hy_accumulator_t accumulator = hy_accumulator(reduction->kind, reduction->element, bytes);

    if (node_team->size > 1 && accumulator.widen) {
        low_bits = is_leader ? hy_allocate(call, 1, bytes) : NULL;
        hy_coll_node_reduce_to_floats(call, node_team, reduction);
        hy_coll_node_broadcast(call, node_team, low_bits, dest, bytes, 1, is_leader);
    } else if (node_team->size > 1) {
        hy_coll_node_reduce(call, node_team, reduction);
    }
    if (is_leader)
        lead(&(leader_t){call, team, reduction, accumulator,
                         node_team->size > 1 ? reduction->dest : reduction->source, low_bits});
    free(low_bits);
    hy_coll_node_broadcast(call, node_team, dest, dest, bytes, 0, !is_leader);
}

void hy_coll_net_reduce(const char *call, hy_team_t *team, const hy_reduction_t *reduction)
{
    if (reduction->bytes == 0) {
        hy_sync(call, team, reduction->signature);
        return;
    }
    if (reduction->kind > HALYARD_SUM) {
        hy_coll_net_scan(call, team, reduction);
        return;
    }
    for (size_t done = 0; done < reduction->bytes; done += REDUCED_AT_ONCE) {
        hy_reduction_t piece = *reduction;

        piece.dest = hy_array_from(piece.dest, done);
        piece.source = hy_array_from(piece.source, done);
        piece.bytes = hy_min(piece.bytes - done, REDUCED_AT_ONCE);
        reduce_piece(call, team, &piece);
    }
}
