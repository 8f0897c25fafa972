/* Exchanges of host memory, by the calling thread. */
#include "sf/forest.h"

#include "coll/accumulator.h"
#include "rma/check.h"
#include "rma/wait_until.h"
#include "runtime/team_block.h"

#include <stdio.h>

#include <stdlib.h>

/* An array, and the places in it that a link's edges have. */
typedef struct {
    char *base;
    hy_rows_t rows;
} view_t;

static view_t packed(void *data)
{
    return (view_t){.base = data};
}

HY_INLINE char *unit_at(view_t view, size_t edge, size_t unit)
{
    return view.base + hy_row(view.rows, edge) * unit;
}

HY_INLINE void copy_each(view_t to, view_t from, size_t edges, size_t unit)
{
    for (size_t edge = 0; edge < edges; edge++)
        memcpy(unit_at(to, edge, unit), unit_at(from, edge, unit), unit);
}

/* The commonest units get loops without a call. */
static void copy_units(view_t to, view_t from, size_t edges, size_t unit)
{
    if (!to.rows.index && !from.rows.index)
        hy_copy(unit_at(to, 0, unit), unit_at(from, 0, unit), edges * unit);
    else if (unit == sizeof(uint32_t))
        copy_each(to, from, edges, sizeof(uint32_t));
    else if (unit == sizeof(uint64_t))
        copy_each(to, from, edges, sizeof(uint64_t));
    else
        copy_each(to, from, edges, unit);
}

/* NULL if the operator replaces or fetches. */
static hy_combiner_t *combiner_for(const hy_exchange_t *exchange, size_t bytes)
{
    const hy_arithmetic_t *how = &exchange->arithmetic;

    return how->combines ? hy_combiner(how->reduction, how->element, bytes) : NULL;
}

static void apply(const hy_exchange_t *exchange, view_t to, view_t from, size_t edges)
{
    const size_t unit = exchange->unit, at_once = to.rows.index || from.rows.index ? 1 : edges;
    hy_combiner_t *combine = combiner_for(exchange, at_once * unit);

    if (!combine) {
        copy_units(to, from, edges, unit);
        return;
    }
    for (size_t edge = 0; edge < edges; edge += at_once) {
        char *result = unit_at(to, edge, unit);

        combine(result, result, unit_at(from, edge, unit), at_once * unit);
    }
}

/* `old` may be the same places as `terms` only if there is a `spare` unit. */
static void fetch_and_apply(const hy_exchange_t *exchange, view_t roots, view_t terms, view_t old,
                            size_t edges, char *spare)
{
    const size_t unit = exchange->unit;
    hy_combiner_t *combine = combiner_for(exchange, unit);

    for (size_t edge = 0; edge < edges; edge++) {
        char *root = unit_at(roots, edge, unit);
        const char *term = unit_at(terms, edge, unit);

        if (spare)
            term = memcpy(spare, term, unit);
        hy_copy(unit_at(old, edge, unit), root, unit);
        if (combine)
            combine(root, root, term, unit);
        else if (!exchange->keeps_roots)
            hy_copy(root, term, unit);
    }
}

/* ---- Messages ---- */

/* All of a side's links are at the same message. */
typedef struct {
    const char *call;
    const hy_forest_t *forest;
    uint64_t number;
} round_t;

static hy_port_t *port_at(const round_t *round, size_t offset)
{
    const hy_forest_t *forest = round->forest;

    return (hy_port_t *)(forest->host.block + hy_half_for(round->number, forest->half_bytes) +
                         offset);
}

/* Where the library's own words can be loaded and stored directly, or NULL. */
static hy_port_t *mapped_far_port(const round_t *round, const hy_link_t *link)
{
    const hy_segment_t *region = &hy_segments[HY_SEGMENT_TEAMS + SHMEMX_SPACE_HOST];
    const int rank = hy_node_rank(link->pe);
    const size_t offset = hy_segment_offset(region, port_at(round, link->far_port));

    return rank < 0 ? NULL : (hy_port_t *)hy_segment_at(region, offset, rank);
}

HY_COLD static void leave_memo(const hy_wait_t *wait, const round_t *round, int pe,
                               const char *deed)
{
    static const char *const kinds[] = {
        [HY_SF_BCAST] = "broadcast", [HY_SF_REDUCE] = "reduce", [HY_SF_FETCH_OP] = "fetch-and-op"};
    hy_wait_record_t record = hy_wait_record_make(wait, HY_WAIT_WORD, "");

    snprintf(record.call, sizeof record.call, "%s of a %s", round->call,
             kinds[round->forest->exchange.kind]);
    snprintf(record.what, sizeof record.what, "PE %d to %s", pe, deed);
    record.wait_group = (hy_wait_group_t){0, pe, 1, 1, hy_node_rank(pe) >= 0};
    hy_wait_record_post(&record, pe);
}

static uint64_t await_word(const round_t *round, const hy_link_t *link, const uint64_t *word,
                           uint64_t least, const char *deed)
{
    for (hy_wait_t wait = {0};;) {
        const uint64_t seen = hy_shm_load(word, sizeof seen);

        if (seen >= least)
            return seen;
        if (hy_wait_step_eagerly(&wait))
            leave_memo(&wait, round, link->pe, deed);
    }
}

static void set_word(uint64_t *word, uint64_t value)
{
    atomic_store_explicit((_Atomic uint64_t *)word, value, memory_order_release);
}

/* Waits for the credit, and returns where to write the message: within a node, in its port. */
static char *open_message(const round_t *round, const hy_link_t *link)
{
    hy_port_t *far_port = mapped_far_port(round, link);

    await_word(round, link, &port_at(round, link->port)->credit, hy_credit_needed(round->number),
               "end an earlier exchange");
    return far_port ? (char *)(far_port + 1) : round->forest->host.outbox;
}

static void send_message(const round_t *round, const hy_link_t *link, const char *data)
{
    const size_t unit = round->forest->exchange.unit;
    hy_port_t *mapped = mapped_far_port(round, link), *symmetric = port_at(round, link->far_port);

    if (mapped)
        set_word(&mapped->arrived, hy_stamp(round->number, unit));
    else
        hy_route_put_signal(round->call, SHMEM_CTX_DEFAULT, symmetric + 1, data, link->edges * unit,
                            &symmetric->arrived, hy_stamp(round->number, unit), SHMEM_SIGNAL_SET,
                            link->pe);
}

static view_t await_message(const round_t *round, const hy_link_t *link)
{
    const size_t unit = round->forest->exchange.unit;
    hy_port_t *port = port_at(round, link->port);
    const uint64_t stamp =
        await_word(round, link, &port->arrived, hy_stamp(round->number, 0), "send its part");

    if (stamp != hy_stamp(round->number, unit))
        hy_reject_unit(round->call, link->pe, stamp & HY_STAMP_UNIT_MASK, unit);
    return packed(port + 1);
}

static void give_credit(const round_t *round, const hy_link_t *link)
{
    hy_port_t *mapped = mapped_far_port(round, link);

    if (mapped)
        set_word(&mapped->credit, round->number);
    else
        hy_route_atomic(round->call, SHMEM_CTX_DEFAULT, HALYARD_ATOMIC_SET,
                        &port_at(round, link->far_port)->credit, sizeof(uint64_t), round->number, 0,
                        NULL, link->pe);
}

/* ---- Exchanges ---- */

static view_t own_view(const hy_forest_t *forest, int side, char *array)
{
    return (view_t){array, forest->sides[side].own->rows};
}

void hy_host_forest_begin(const char *call, hy_forest_t *forest)
{
    const hy_exchange_t *exchange = &forest->exchange;
    const int from = hy_sending_side(exchange);
    const hy_side_t *side = &forest->sides[from];
    const round_t round = {call, forest, ++forest->host.sent[from]};

    for (const hy_link_t *link = side->links; link < side->links + side->nlinks; link++) {
        const view_t source = {exchange->arrays[from], link->rows};

        if (link == side->own)
            continue;

        char *data = open_message(&round, link);
        if (data == forest->host.outbox && !link->rows.index)
            data = unit_at(source, 0, exchange->unit);
        else
            copy_units(packed(data), source, link->edges, exchange->unit);
        send_message(&round, link, data);
    }
}

/* Waits for what the link's other end sends. */
static view_t terms_of(const round_t *round, const hy_side_t *side, const hy_link_t *link)
{
    const hy_forest_t *forest = round->forest;
    const int from = hy_sending_side(&forest->exchange);

    return link == side->own ? own_view(forest, from, forest->exchange.arrays[from])
                             : await_message(round, link);
}

/* Converts the roots that have leaves. One that has several is converted alike each time. */
static void convert_roots(const hy_forest_t *forest, hy_converter_t *convert, char *to,
                          size_t to_unit, const char *from, size_t from_unit)
{
    const hy_side_t *side = &forest->sides[HY_ROOTS];

    for (const hy_link_t *link = side->links; link < side->links + side->nlinks; link++) {
        const size_t at_once = link->rows.index ? 1 : link->edges;

        for (size_t edge = 0; edge < link->edges; edge += at_once) {
            const size_t root = hy_row(link->rows, edge);

            convert(to + root * to_unit, from + root * from_unit, at_once * forest->exchange.unit);
        }
    }
}

static size_t count_roots(const hy_side_t *side)
{
    size_t count = 0;

    for (const hy_link_t *link = side->links; link < side->links + side->nlinks; link++)
        for (size_t edge = link->rows.index ? 0 : link->edges - 1; edge < link->edges; edge++)
            count = hy_max(count, hy_row(link->rows, edge) + 1);
    return count;
}

/* A root gathers all its leaves in a float, and is rounded once. */
static void receive_in_float(const char *call, hy_forest_t *forest)
{
    const hy_exchange_t *exchange = &forest->exchange;
    const hy_side_t *side = &forest->sides[HY_ROOTS];
    const round_t round = {call, forest, forest->host.sent[HY_LEAVES]};
    const size_t unit = exchange->unit;
    const hy_accumulator_t accumulator =
        hy_accumulator(exchange->arithmetic.reduction, exchange->arithmetic.element, unit);

    if (!forest->host.partials)
        forest->host.partials =
            hy_allocate(call, count_roots(side) + 1, 2 * forest->max_unit_bytes);

    char *partials = forest->host.partials, *roots = exchange->arrays[HY_ROOTS];
    convert_roots(forest, accumulator.widen, partials, 2 * unit, roots, unit);
    for (const hy_link_t *link = side->links; link < side->links + side->nlinks; link++) {
        const view_t terms = terms_of(&round, side, link);
        const size_t at_once = link->rows.index || terms.rows.index ? 1 : link->edges;

        for (size_t edge = 0; edge < link->edges; edge += at_once) {
            char *partial = unit_at((view_t){partials, link->rows}, edge, 2 * unit);

            accumulator.add_terms(partial, partial, unit_at(terms, edge, unit), at_once * unit);
        }
        if (link != side->own)
            give_credit(&round, link);
    }
    convert_roots(forest, accumulator.round, roots, unit, partials, 2 * unit);
}

static void receive(const char *call, const hy_forest_t *forest, int to)
{
    const hy_exchange_t *exchange = &forest->exchange;
    const hy_side_t *side = &forest->sides[to];
    const round_t round = {call, forest, forest->host.sent[!to]};

    for (const hy_link_t *link = side->links; link < side->links + side->nlinks; link++) {
        apply(exchange, (view_t){exchange->arrays[to], link->rows}, terms_of(&round, side, link),
              link->edges);
        if (link != side->own)
            give_credit(&round, link);
    }
}

static void answer_fetches(const char *call, hy_forest_t *forest)
{
    const hy_exchange_t *exchange = &forest->exchange;
    const hy_side_t *side = &forest->sides[HY_ROOTS];
    const round_t terms = {call, forest, forest->host.sent[HY_LEAVES]},
                  answers = {call, forest, ++forest->host.sent[HY_ROOTS]};

    for (const hy_link_t *link = side->links; link < side->links + side->nlinks; link++) {
        const view_t roots = {exchange->arrays[HY_ROOTS], link->rows};

        if (link == side->own) {
            fetch_and_apply(
                exchange, roots, own_view(forest, HY_LEAVES, exchange->arrays[HY_LEAVES]),
                own_view(forest, HY_LEAVES, exchange->old), link->edges, forest->host.outbox);
            continue;
        }

        char *old = open_message(&answers, link);
        fetch_and_apply(exchange, roots, await_message(&terms, link), packed(old), link->edges,
                        NULL);
        give_credit(&terms, link);
        send_message(&answers, link, old);
    }
}

static void receive_answers(const char *call, const hy_forest_t *forest)
{
    const hy_exchange_t *exchange = &forest->exchange;
    const hy_side_t *side = &forest->sides[HY_LEAVES];
    const round_t round = {call, forest, forest->host.sent[HY_ROOTS]};

    for (const hy_link_t *link = side->links; link < side->links + side->nlinks; link++) {
        if (link == side->own)
            continue;
        copy_units((view_t){exchange->old, link->rows}, await_message(&round, link), link->edges,
                   exchange->unit);
        give_credit(&round, link);
    }
}

void hy_host_forest_end(const char *call, hy_forest_t *forest)
{
    const hy_arithmetic_t *how = &forest->exchange.arithmetic;

    if (forest->exchange.kind == HY_SF_FETCH_OP) {
        answer_fetches(call, forest);
        receive_answers(call, forest);
    } else if (forest->exchange.kind == HY_SF_REDUCE &&
               halyard_accumulates_in_float(how->reduction, how->element)) {
        receive_in_float(call, forest);
    } else {
        receive(call, forest, !hy_sending_side(&forest->exchange));
    }
}

/* ---- From the first exchange to the last ---- */

/* Calls `visit` for each link to another PE, in the rounds of the side's next two messages. */
static void visit_ports(const char *call, const hy_forest_t *forest,
                        void (*visit)(const round_t *, const hy_link_t *))
{
    for (int i = 0; i < 2 * HY_SIDES; i++) {
        const hy_side_t *side = &forest->sides[i / 2];
        const round_t round = {call, forest, forest->host.sent[i / 2] + 1 + (unsigned)i % 2};

        for (const hy_link_t *link = side->links; link < side->links + side->nlinks; link++)
            if (link != side->own)
                visit(&round, link);
    }
}

static void clear_port(const round_t *round, const hy_link_t *link)
{
    *port_at(round, link->port) = (hy_port_t){0};
}

static void await_credit(const round_t *round, const hy_link_t *link)
{
    (void)open_message(round, link);
}

static size_t most_edges_packed(const hy_side_t *side)
{
    size_t most = side->own != NULL;

    for (const hy_link_t *link = side->links; link < side->links + side->nlinks; link++)
        if (hy_node_rank(link->pe) < 0)
            most = hy_max(most, link->edges);
    return most;
}

bool hy_host_forest_open(const char *call, hy_team_t *team, hy_forest_t *forest)
{
    const size_t edges = hy_max(most_edges_packed(&forest->sides[HY_ROOTS]),
                                most_edges_packed(&forest->sides[HY_LEAVES]));

    forest->host.block = hy_team_block_take(call, team, SHMEMX_SPACE_HOST,
                                            hy_saturating_multiply(forest->half_bytes, 2));
    if (!forest->host.block)
        return false;
    forest->host.outbox = hy_allocate(call, 1, edges * forest->max_unit_bytes + 1);
    visit_ports(call, forest, clear_port);
    return true;
}

void hy_host_forest_drain(const char *call, hy_forest_t *forest)
{
    visit_ports(call, forest, await_credit);
}

void hy_host_forest_close(const char *call, hy_forest_t *forest)
{
    hy_team_block_release(call, SHMEMX_SPACE_HOST, forest->host.block);
    free(forest->host.outbox);
    free(forest->host.partials);
}
