/* Each leader sums its node's terms, scans those sums with the others, and scans its node's terms.
 */
#include "coll/net/scan.h"

#include "coll/access.h"

#include <stdlib.h>

/* A leader takes so much at a time, which is one round if its node stages the arrays. */
#define SCANNED_AT_ONCE HY_LARGEST_PIECE

/* Each `bytes` is that of the terms, but `total`, `before` and `earlier` are partial results. */
typedef struct {
    const char *call;
    hy_team_t *team;
    const hy_rounds_t *rounds; /* Of the node team. */
    hy_accumulator_t accumulator;
    bool is_exclusive;
    bool is_pipelined; /* With a piece for each leader, a chain moves less than doubling does. */
    char *total, *before, *earlier, *terms;
} scan_t;

/* Fills `before` with the sum of the earlier node runs' totals, except in the first run. */
static void scan_across(const scan_t *scan, size_t term_bytes)
{
    const int me = scan->team->own_run, later = scan->team->node_runs.count - 1 - me;
    const size_t bytes = hy_partial_bytes(&scan->accumulator, term_bytes);
    hy_combiner_t *combine = scan->accumulator.add_partials;

    if (scan->is_pipelined) {
        hy_leaders_shift(scan->call, scan->team, 0, NULL, me > 0, scan->before, bytes);
        if (me > 0)
            combine(scan->total, scan->before, scan->total, bytes);
        hy_leaders_shift(scan->call, scan->team, later > 0, scan->total, 0, NULL, bytes);
        return;
    }
    for (int reach = 1; reach <= me || reach <= later; reach *= 2) {
        char *earlier = reach == 1 ? scan->before : scan->earlier;

        hy_leaders_shift(scan->call, scan->team, reach <= later ? reach : 0, scan->total,
                         reach <= me ? reach : 0, earlier, bytes);
        if (reach > me)
            continue;
        combine(scan->total, earlier, scan->total, bytes);
        if (reach > 1)
            combine(scan->before, earlier, scan->before, bytes);
    }
}

static const char *read_terms(const scan_t *scan, int member, size_t at, size_t bytes)
{
    hy_rounds_read(scan->rounds, hy_rounds_source(scan->rounds, member, 0), at, bytes, scan->terms);
    return scan->terms;
}

/* By now `earlier` is free. */
static void deliver(const scan_t *scan, int member, size_t at, size_t bytes)
{
    hy_rounds_write(scan->rounds, hy_rounds_dest(scan->rounds, member, 0), at, bytes,
                    hy_accumulator_results(&scan->accumulator, scan->earlier, scan->before, bytes));
}

static void scan_piece(const scan_t *scan, size_t at, size_t bytes)
{
    const hy_accumulator_t *accumulator = &scan->accumulator;
    const int members = scan->team->node_team->size;

    hy_accumulator_start(accumulator, scan->total, read_terms(scan, 0, at, bytes), bytes);
    for (int member = 1; member < members; member++)
        accumulator->add_terms(scan->total, scan->total, read_terms(scan, member, at, bytes),
                               bytes);
    memset(scan->before, 0, hy_partial_bytes(accumulator, bytes));
    scan_across(scan, bytes);
    for (int member = 0; member < members; member++) {
        const char *terms = read_terms(scan, member, at, bytes);

        if (scan->is_exclusive)
            deliver(scan, member, at, bytes);
        /* Adding to the zeros would lose the sign of a negative zero. */
        if (member == 0 && scan->team->own_run == 0)
            hy_accumulator_start(accumulator, scan->before, terms, bytes);
        else
            accumulator->add_terms(scan->before, scan->before, terms, bytes);
        if (!scan->is_exclusive)
            deliver(scan, member, at, bytes);
    }
}

/* The leader's part, after the first sync of the rounds. */
static void lead_scan(hy_team_t *team, hy_rounds_t *rounds, const hy_reduction_t *reduction)
{
    const size_t piece = hy_min(reduction->bytes, SCANNED_AT_ONCE);
    const hy_accumulator_t accumulator = hy_accumulator(reduction->kind, reduction->element, piece);
    const size_t partial = hy_partial_bytes(&accumulator, piece);
    char *scratch = hy_allocate(rounds->call, 1, 3 * partial + piece);
    const scan_t scan = {.call = rounds->call,
                         .team = team,
                         .rounds = rounds,
                         .accumulator = accumulator,
                         .is_exclusive = reduction->kind == HALYARD_SUM_EXSCAN,
                         .is_pipelined =
                             reduction->bytes / SCANNED_AT_ONCE >= (size_t)team->node_runs.count,
                         .total = scratch,
                         .before = scratch + partial,
                         .earlier = scratch + 2 * partial,
                         .terms = scratch + 3 * partial};

    hy_leaders_allreduce(rounds->call, team, reduction->signature, NULL, 0, NULL);
    do {
        const size_t bytes = hy_rounds_piece_bytes(rounds, reduction->bytes);

        for (size_t at = 0; at < bytes; at += piece)
            scan_piece(&scan, at, hy_min(bytes - at, piece));
    } while (hy_rounds_next(rounds));
    free(scratch);
}

void hy_coll_net_scan(const char *call, hy_team_t *team, const hy_reduction_t *reduction)
{
    hy_rounds_t rounds;

    hy_coll_init_reduction_rounds(&rounds, call, team->node_team, reduction);
    hy_rounds_begin(&rounds);
    if (team->node_team->me == 0)
        lead_scan(team, &rounds, reduction);
    else
        while (hy_rounds_next(&rounds))
            ;
}
