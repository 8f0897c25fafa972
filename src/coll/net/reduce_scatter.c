/*
 * In step s a node run reduces the blocks of the run that is s further on, one block for each of
 * its members, who sends it to its owner. So a block leaves a node once, and every member's NIC is
 * used.
 */
#include "coll/net/reduce_scatter.h"

#include "coll/access.h"
#include "coll/net/messages.h"
#include "coll/net/reduce.h"

#include <stdlib.h>

/* Up to here the steps cost more than reducing all blocks for all members, in log steps. */
#define LARGEST_BLOCK_REDUCED_FOR_ALL 256

/* This much of each block at a time bounds the scratch. */
#define SCATTERED_AT_ONCE HY_MIB

typedef struct {
    const char *call;
    hy_team_t *team;
    hy_reduction_t piece;
    size_t block_bytes, partial_bytes;
    char *total, *outgoing, *incoming; /* Partial results. */
} scatter_t;

static void reduce_for_all(const char *call, hy_team_t *team, const hy_reduction_t *reduction)
{
    _Alignas(max_align_t) char small[HY_LEADERS_EAGER_BYTES];
    hy_reduction_t all = *reduction;

    all.bytes *= (size_t)team->size;
    all.dest = hy_array_temporary(call, small, sizeof small, all.bytes);
    hy_coll_net_reduce(call, team, &all);
    hy_array_copy(call, team, reduction->dest.address,
                  all.dest.address + reduction->bytes * (size_t)team->me, reduction->bytes,
                  reduction->dest.is_direct);
    hy_array_free_temporary(all.dest.address, small);
}

/* The node's members get their partial results for the blocks from `first` on, in `partials`. */
static void reduce_on_node(const scatter_t *scatter, int first, int blocks, char *partials)
{
    hy_reduction_t part = scatter->piece;

    part.source = hy_array_from(part.source, (size_t)first * scatter->block_bytes);
    part.dest = hy_array_private(partials);
    hy_coll_node_reduce_scatter_partly(scatter->call, scatter->team->node_team, &part, blocks,
                                       scatter->block_bytes);
}

/*
 * A run takes several turns to serve a larger one, and waits for its own data in the first. That
 * delays it only while a smaller run is busy, so the waits cannot form a circle.
 */
static void take_step(const scatter_t *scatter, int step)
{
    const hy_team_t *team = scatter->team;
    const int runs = team->node_runs.count, me = team->node_team->me, size = team->node_team->size;
    const int *to = &team->node_runs.firsts[(team->own_run + step) % runs];
    const int *from = &team->node_runs.firsts[(team->own_run + runs - step) % runs];

    for (int first = to[0]; first < to[1]; first += size) {
        const int blocks = to[1] - first < size ? to[1] - first : size;
        hy_messages_t messages = {.count = 0};

        reduce_on_node(scatter, first, blocks, scatter->outgoing);
        if (first == to[0])
            hy_messages_add(&messages, team, from[0] + me % (from[1] - from[0]), true,
                            scatter->incoming, scatter->partial_bytes);
        if (me < blocks)
            hy_messages_add(&messages, team, first + me, false, scatter->outgoing,
                            scatter->partial_bytes);
        hy_messages_exchange(scatter->call, team, &messages);
    }
}

static void reduce_by_steps(const char *call, hy_team_t *team, const hy_reduction_t *reduction)
{
    const size_t most = hy_min(reduction->bytes, SCATTERED_AT_ONCE);
    const hy_accumulator_t accumulator = hy_accumulator(reduction->kind, reduction->element, most);
    const size_t room = hy_partial_bytes(&accumulator, most);
    char *scratch = hy_allocate(call, 3, room);
    scatter_t scatter = {call, team,    *reduction,     reduction->bytes,
                         0,    scratch, scratch + room, scratch + 2 * room};

    hy_sync(call, team, reduction->signature);
    for (size_t done = 0; done < reduction->bytes; done += most) {
        const size_t bytes = hy_min(reduction->bytes - done, most);

        scatter.piece.source = hy_array_from(reduction->source, done);
        scatter.piece.bytes = bytes;
        scatter.partial_bytes = hy_partial_bytes(&accumulator, bytes);
        reduce_on_node(&scatter, hy_team_node_start(team), team->node_team->size, scatter.total);
        for (int step = 1; step < team->node_runs.count; step++) {
            take_step(&scatter, step);
            accumulator.add_partials(scatter.total, scatter.total, scatter.incoming,
                                     scatter.partial_bytes);
        }
        hy_array_copy(call, team, reduction->dest.address + done,
                      hy_accumulator_results(&accumulator, scatter.incoming, scatter.total, bytes),
                      bytes, reduction->dest.is_direct);
    }
    free(scratch);
}

void hy_coll_net_reduce_scatter(const char *call, hy_team_t *team, const hy_reduction_t *reduction)
{
    if (reduction->bytes <= LARGEST_BLOCK_REDUCED_FOR_ALL)
        reduce_for_all(call, team, reduction);
    else
        reduce_by_steps(call, team, reduction);
    hy_coll_flush(call, team);
}
