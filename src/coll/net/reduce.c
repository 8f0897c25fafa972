/*
 * Reductions and scans across nodes. The order of the terms depends on where the members are and on
 * the size, but not on timing, and every member gets the same bits.
 */
#include "coll/net/reduce.h"

#include "coll/access.h"
#include "coll/accumulator.h"
#include "coll/net/staging.h"
#include "coll/node/exchange.h"
#include "coll/node/reduce.h"
#include "rma/check.h"
#include "team/sync.h"

#include <stdlib.h>

/* A leader takes so much at a time. */
#define REDUCED_AT_ONCE (16 * HY_MIB)
#define SCANNED_AT_ONCE (256 * HY_KIB)

typedef struct {
    const char *call;
    const hy_team_t *team;
    hy_signature_t signature;
    hy_accumulator_t accumulator;
    char *dest;
    const char *terms;    /* Those of the node team, already combined. */
    const char *low_bits; /* See hy_coll_node_reduce_to_floats. Else NULL. */
} reduction_t;

/* Each `bytes` is that of the terms, but `total`, `before` and `earlier` are partial results. */
typedef struct {
    const char *call;
    hy_team_t *team;
    hy_accumulator_t accumulator;
    bool is_exclusive;
    bool is_pipelined; /* With a piece for each leader, a chain moves less than doubling does. */
    char *total, *before, *earlier, *terms;
} scan_t;

/* The caller frees them. */
static char *floats_of(const reduction_t *reduction, const char *terms, size_t offset, size_t bytes)
{
    char *floats = hy_allocate(reduction->call, reduction->low_bits ? 3 : 2, bytes);

    if (reduction->low_bits) {
        hy_get(reduction->call, reduction->team->context, floats + 2 * bytes,
               reduction->low_bits + offset, bytes, hy_team_job_pe(reduction->team->node_team, 1));
        hy_floats_join(floats, terms, floats + 2 * bytes, bytes);
    } else {
        reduction->accumulator.widen(floats, terms, bytes);
    }
    return floats;
}

/* Each leader rounds its own block, so only the reduce-scatter carries floats. */
static void reduce_by_blocks(const reduction_t *reduction, char *work, char *partials,
                             const char *terms, size_t bytes)
{
    const char *call = reduction->call;
    const hy_team_t *team = reduction->team;
    const hy_accumulator_t *accumulator = &reduction->accumulator;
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

static void reduce_piece(const reduction_t *reduction, size_t offset, size_t bytes, bool is_eager)
{
    const char *call = reduction->call;
    const hy_accumulator_t *accumulator = &reduction->accumulator;
    const char *terms = reduction->terms + offset;

    /* The reduce-scatter reads terms in host memory where they are. */
    const bool is_read_in_place = !is_eager && !accumulator->widen && !hy_is_on_gpu(terms);
    char *work = hy_coll_stage(call, reduction->team, reduction->dest + offset, bytes, 0, 0);
    if (work != terms && !is_read_in_place)
        hy_get(call, reduction->team->context, work, terms, bytes, hy_job.pe);

    char *partials = accumulator->widen ? floats_of(reduction, work, offset, bytes) : work;

    if (is_eager) {
        hy_leaders_allreduce(call, reduction->team, reduction->signature, partials,
                             hy_partial_bytes(accumulator, bytes), accumulator->add_partials);
        hy_accumulator_results(accumulator, work, partials, bytes);
    } else {
        reduce_by_blocks(reduction, work, partials, is_read_in_place ? terms : partials, bytes);
    }
    if (partials != work)
        free(partials);
    hy_coll_unstage(call, reduction->team, reduction->dest + offset, work, bytes);
}

static void lead_reduction(const reduction_t *reduction, size_t bytes)
{
    const bool is_eager =
        hy_partial_bytes(&reduction->accumulator, bytes) <= HY_LEADERS_EAGER_BYTES;

    if (!is_eager)
        hy_leaders_allreduce(reduction->call, reduction->team, reduction->signature, NULL, 0, NULL);
    for (size_t done = 0; done < bytes; done += REDUCED_AT_ONCE)
        reduce_piece(reduction, done, hy_min(bytes - done, REDUCED_AT_ONCE), is_eager);
}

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

static const char *read_terms(const scan_t *scan, int member, size_t offset, size_t bytes)
{
    const hy_arrays_t *arrays = hy_sync_data(scan->team->node_team, member);

    hy_get(scan->call, scan->team->context, scan->terms, hy_local_address(arrays->source) + offset,
           bytes, hy_team_job_pe(scan->team->node_team, member));
    return scan->terms;
}

/* By now `earlier` is free. */
static void deliver(const scan_t *scan, int member, size_t offset, size_t bytes)
{
    const hy_arrays_t *arrays = hy_sync_data(scan->team->node_team, member);

    hy_put(scan->call, scan->team->context, hy_local_address(arrays->dest) + offset,
           hy_accumulator_results(&scan->accumulator, scan->earlier, scan->before, bytes), bytes,
           hy_team_job_pe(scan->team->node_team, member));
}

static void scan_piece(const scan_t *scan, size_t offset, size_t bytes)
{
    const hy_accumulator_t *accumulator = &scan->accumulator;
    const int members = scan->team->node_team->size;

    hy_accumulator_start(accumulator, scan->total, read_terms(scan, 0, offset, bytes), bytes);
    for (int member = 1; member < members; member++)
        accumulator->add_terms(scan->total, scan->total, read_terms(scan, member, offset, bytes),
                               bytes);
    memset(scan->before, 0, hy_partial_bytes(accumulator, bytes));
    scan_across(scan, bytes);
    for (int member = 0; member < members; member++) {
        const char *terms = read_terms(scan, member, offset, bytes);

        if (scan->is_exclusive)
            deliver(scan, member, offset, bytes);
        /* Adding to the zeros would lose the sign of a negative zero. */
        if (member == 0 && scan->team->own_run == 0)
            hy_accumulator_start(accumulator, scan->before, terms, bytes);
        else
            accumulator->add_terms(scan->before, scan->before, terms, bytes);
        if (!scan->is_exclusive)
            deliver(scan, member, offset, bytes);
    }
    hy_coll_flush(scan->call, scan->team);
}

static void lead_scan(const char *call, hy_team_t *team, size_t bytes, bool is_exclusive,
                      const hy_accumulator_t *accumulator)
{
    const size_t piece = hy_min(bytes, SCANNED_AT_ONCE);
    const size_t partial = hy_partial_bytes(accumulator, piece);
    char *scratch = hy_allocate(call, 1, 3 * partial + piece);
    const scan_t scan = {.call = call,
                         .team = team,
                         .accumulator = *accumulator,
                         .is_exclusive = is_exclusive,
                         .is_pipelined = bytes / SCANNED_AT_ONCE >= (size_t)team->node_runs.count,
                         .total = scratch,
                         .before = scratch + partial,
                         .earlier = scratch + 2 * partial,
                         .terms = scratch + 3 * partial};

    for (size_t done = 0; done < bytes; done += piece)
        scan_piece(&scan, done, hy_min(bytes - done, piece));
    free(scratch);
}

void hy_coll_net_reduce(const char *call, hy_team_t *team, hy_signature_t signature, void *dest,
                        const void *source, size_t count, halyard_reduction_t kind,
                        halyard_element_t element)
{
    const size_t bytes = hy_saturating_multiply(count, halyard_element_size(element));
    const hy_accumulator_t accumulator = hy_accumulator(kind, element, bytes);
    hy_team_t *node_team = team->node_team;

    if (bytes == 0) {
        hy_sync(call, team, signature);
    } else if (kind <= HALYARD_SUM) {
        reduction_t reduction = {
            call, team, signature, accumulator, dest, node_team->size > 1 ? dest : source, NULL};

        if (node_team->size == 1)
            hy_check_reduction(call, dest, source, bytes);
        else if (accumulator.widen)
            reduction.low_bits = hy_coll_node_reduce_to_floats(call, node_team, signature, dest,
                                                               source, bytes, kind, &accumulator);
        else
            hy_coll_node_reduce(call, node_team, signature, dest, source, count, kind, element);
        if (node_team->me == 0)
            lead_reduction(&reduction, bytes);
        hy_coll_node_broadcast(call, node_team, dest, dest, bytes, 0, false);
    } else {
        const hy_arrays_t arrays = hy_check_reduction(call, dest, source, bytes);

        hy_sync_with_data(call, node_team, signature, &arrays, sizeof arrays);
        if (node_team->me == 0) {
            hy_leaders_allreduce(call, team, signature, NULL, 0, NULL);
            lead_scan(call, team, bytes, kind == HALYARD_SUM_EXSCAN, &accumulator);
        }
        hy_sync(call, node_team, signature);
    }
}
