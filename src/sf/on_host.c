/* Exchanges of host memory, by the calling thread. */
#include "sf/on_host.h"

#include "coll/accumulator.h"
#include "rma/check.h"
#include "rma/wait_until.h"
#include "runtime/team_block.h"

#include <stdio.h>
#include <stdlib.h>

/* An array, and the indices that a neighbour's edges have in it. */
typedef struct {
    char *base;
    hy_index_set_t indices;
} view_t;

static view_t packed(void *data)
{
    return (view_t){.base = data};
}

HY_INLINE char *unit_at(view_t view, size_t edge, size_t unit)
{
    return view.base + hy_index_at(view.indices, edge) * unit;
}

HY_INLINE void copy_each(view_t to, view_t from, size_t edges, size_t unit)
{
    for (size_t edge = 0; edge < edges; edge++)
        memcpy(unit_at(to, edge, unit), unit_at(from, edge, unit), unit);
}

/* The commonest units get loops without a call. */
static void copy_units(view_t to, view_t from, size_t edges, size_t unit)
{
    if (!to.indices.list && !from.indices.list)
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
    const size_t unit = exchange->unit, at_once = to.indices.list || from.indices.list ? 1 : edges;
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

/* `old` may be the same memory as `terms` only if there is a `spare` unit. */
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

/* One message to or from each of a side's neighbours. All have the same sequence number. */
typedef struct {
    const char *call;
    const hy_forest_t *forest;
    uint64_t sequence;
} round_t;

static hy_recv_buffer_t *buffer_at(const round_t *round, size_t offset)
{
    const hy_forest_t *forest = round->forest;

    return (hy_recv_buffer_t *)(forest->host.block +
                                hy_half_for(round->sequence, forest->half_bytes) + offset);
}

/* Returns the neighbour's receive buffer as it is mapped here, or NULL on another node. */
static hy_recv_buffer_t *mapped_peer_buffer(const round_t *round, const hy_neighbour_t *neighbour)
{
    const hy_region_t *region = &hy_regions[HY_REGION_TEAMS + SHMEMX_SPACE_HOST];
    const int rank = hy_node_rank(neighbour->pe);
    const size_t offset = hy_region_offset(region, buffer_at(round, neighbour->peer_buffer));

    return rank < 0 ? NULL : (hy_recv_buffer_t *)hy_region_at(region, offset, rank);
}

HY_COLD static void post_wait_record(const hy_wait_t *wait, const round_t *round, int pe,
                                     const char *action)
{
    static const char *const kinds[] = {
        [HY_SF_BCAST] = "broadcast", [HY_SF_REDUCE] = "reduce", [HY_SF_FETCH_OP] = "fetch-and-op"};
    hy_wait_record_t record = hy_wait_record_make(wait, HY_WAIT_WORD, "");

    snprintf(record.call, sizeof record.call, "%s of a %s", round->call,
             kinds[round->forest->exchange.kind]);
    snprintf(record.what, sizeof record.what, "PE %d to %s", pe, action);
    record.wait_group = (hy_wait_group_t){0, pe, 1, 1, hy_node_rank(pe) >= 0};
    hy_wait_record_post(&record, pe);
}

static uint64_t await_word(const round_t *round, const hy_neighbour_t *neighbour,
                           const uint64_t *word, uint64_t least, const char *action)
{
    for (hy_wait_t wait = {0};;) {
        const uint64_t seen = hy_shm_load(word, sizeof seen);

        if (seen >= least)
            return seen;
        if (hy_wait_step_eagerly(&wait))
            post_wait_record(&wait, round, neighbour->pe, action);
    }
}

static void set_word(uint64_t *word, uint64_t value)
{
    atomic_store_explicit((_Atomic uint64_t *)word, value, memory_order_release);
}

/*
 * Waits for the credit, and returns where to write the message. Within a node, that is the
 * neighbour's receive buffer.
 */
static char *open_message(const round_t *round, const hy_neighbour_t *neighbour)
{
    hy_recv_buffer_t *peer_buffer = mapped_peer_buffer(round, neighbour);

    await_word(round, neighbour, &buffer_at(round, neighbour->buffer)->credit,
               hy_credit_needed(round->sequence), "end an earlier exchange");
    return peer_buffer ? (char *)(peer_buffer + 1) : round->forest->host.send_buffer;
}

static void send_message(const round_t *round, const hy_neighbour_t *neighbour, const char *data)
{
    const size_t unit = round->forest->exchange.unit;
    hy_recv_buffer_t *mapped = mapped_peer_buffer(round, neighbour),
                     *symmetric = buffer_at(round, neighbour->peer_buffer);

    if (mapped)
        set_word(&mapped->arrived, hy_sequence_word(round->sequence, unit));
    else
        hy_route_put_signal(round->call, SHMEM_CTX_DEFAULT, symmetric + 1, data,
                            neighbour->edges * unit, &symmetric->arrived,
                            hy_sequence_word(round->sequence, unit), SHMEM_SIGNAL_SET,
                            neighbour->pe);
}

static view_t await_message(const round_t *round, const hy_neighbour_t *neighbour)
{
    const size_t unit = round->forest->exchange.unit;
    hy_recv_buffer_t *buffer = buffer_at(round, neighbour->buffer);
    const uint64_t arrived = await_word(round, neighbour, &buffer->arrived,
                                        hy_sequence_word(round->sequence, 0), "send its part");

    if (arrived != hy_sequence_word(round->sequence, unit))
        hy_reject_unit(round->call, neighbour->pe, arrived & HY_SEQUENCE_UNIT_MASK, unit);
    return packed(buffer + 1);
}

static void give_credit(const round_t *round, const hy_neighbour_t *neighbour)
{
    hy_recv_buffer_t *mapped = mapped_peer_buffer(round, neighbour);

    if (mapped)
        set_word(&mapped->credit, round->sequence);
    else
        hy_route_atomic(round->call, SHMEM_CTX_DEFAULT, HALYARD_ATOMIC_SET,
                        &buffer_at(round, neighbour->peer_buffer)->credit, sizeof(uint64_t),
                        round->sequence, 0, NULL, neighbour->pe);
}

/* ---- Exchanges ---- */

static view_t own_view(const hy_forest_t *forest, int side, char *array)
{
    return (view_t){array, forest->sides[side].own->indices};
}

void hy_host_forest_begin(const char *call, hy_forest_t *forest)
{
    const hy_exchange_t *exchange = &forest->exchange;
    const int from = hy_sending_side(exchange);
    const hy_side_t *side = &forest->sides[from];
    const round_t round = {call, forest, ++forest->host.sent[from]};

    for (const hy_neighbour_t *neighbour = side->neighbours;
         neighbour < side->neighbours + side->neighbour_count; neighbour++) {
        const view_t source = {exchange->arrays[from], neighbour->indices};

        if (neighbour == side->own)
            continue;

        char *data = open_message(&round, neighbour);
        if (data == forest->host.send_buffer && !neighbour->indices.list)
            data = unit_at(source, 0, exchange->unit);
        else
            copy_units(packed(data), source, neighbour->edges, exchange->unit);
        send_message(&round, neighbour, data);
    }
}

/* Waits for what the neighbour sends. */
static view_t terms_of(const round_t *round, const hy_side_t *side, const hy_neighbour_t *neighbour)
{
    const hy_forest_t *forest = round->forest;
    const int from = hy_sending_side(&forest->exchange);

    return neighbour == side->own ? own_view(forest, from, forest->exchange.arrays[from])
                                  : await_message(round, neighbour);
}

/* Converts the roots that have leaves. One that has several is converted alike each time. */
static void convert_roots(const hy_forest_t *forest, hy_converter_t *convert, char *to,
                          size_t to_unit, const char *from, size_t from_unit)
{
    const hy_side_t *side = &forest->sides[HY_ROOTS];

    for (const hy_neighbour_t *neighbour = side->neighbours;
         neighbour < side->neighbours + side->neighbour_count; neighbour++) {
        const size_t at_once = neighbour->indices.list ? 1 : neighbour->edges;

        for (size_t edge = 0; edge < neighbour->edges; edge += at_once) {
            const size_t root = hy_index_at(neighbour->indices, edge);

            convert(to + root * to_unit, from + root * from_unit, at_once * forest->exchange.unit);
        }
    }
}

static size_t count_roots(const hy_side_t *side)
{
    size_t count = 0;

    for (const hy_neighbour_t *neighbour = side->neighbours;
         neighbour < side->neighbours + side->neighbour_count; neighbour++)
        for (size_t edge = neighbour->indices.list ? 0 : neighbour->edges - 1;
             edge < neighbour->edges; edge++)
            count = hy_max(count, hy_index_at(neighbour->indices, edge) + 1);
    return count;
}

/* A root accumulates all its leaves in a float, and is rounded once. */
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
    for (const hy_neighbour_t *neighbour = side->neighbours;
         neighbour < side->neighbours + side->neighbour_count; neighbour++) {
        const view_t terms = terms_of(&round, side, neighbour);
        const size_t at_once = neighbour->indices.list || terms.indices.list ? 1 : neighbour->edges;

        for (size_t edge = 0; edge < neighbour->edges; edge += at_once) {
            char *partial = unit_at((view_t){partials, neighbour->indices}, edge, 2 * unit);

            accumulator.add_terms(partial, partial, unit_at(terms, edge, unit), at_once * unit);
        }
        if (neighbour != side->own)
            give_credit(&round, neighbour);
    }
    convert_roots(forest, accumulator.round, roots, unit, partials, 2 * unit);
}

static void receive(const char *call, const hy_forest_t *forest, int to)
{
    const hy_exchange_t *exchange = &forest->exchange;
    const hy_side_t *side = &forest->sides[to];
    const round_t round = {call, forest, forest->host.sent[!to]};

    for (const hy_neighbour_t *neighbour = side->neighbours;
         neighbour < side->neighbours + side->neighbour_count; neighbour++) {
        apply(exchange, (view_t){exchange->arrays[to], neighbour->indices},
              terms_of(&round, side, neighbour), neighbour->edges);
        if (neighbour != side->own)
            give_credit(&round, neighbour);
    }
}

static void respond_to_fetches(const char *call, hy_forest_t *forest)
{
    const hy_exchange_t *exchange = &forest->exchange;
    const hy_side_t *side = &forest->sides[HY_ROOTS];
    const round_t terms = {call, forest, forest->host.sent[HY_LEAVES]},
                  responses = {call, forest, ++forest->host.sent[HY_ROOTS]};

    for (const hy_neighbour_t *neighbour = side->neighbours;
         neighbour < side->neighbours + side->neighbour_count; neighbour++) {
        const view_t roots = {exchange->arrays[HY_ROOTS], neighbour->indices};

        if (neighbour == side->own) {
            fetch_and_apply(exchange, roots,
                            own_view(forest, HY_LEAVES, exchange->arrays[HY_LEAVES]),
                            own_view(forest, HY_LEAVES, exchange->old), neighbour->edges,
                            forest->host.send_buffer);
            continue;
        }

        char *old = open_message(&responses, neighbour);
        fetch_and_apply(exchange, roots, await_message(&terms, neighbour), packed(old),
                        neighbour->edges, NULL);
        give_credit(&terms, neighbour);
        send_message(&responses, neighbour, old);
    }
}

static void receive_responses(const char *call, const hy_forest_t *forest)
{
    const hy_exchange_t *exchange = &forest->exchange;
    const hy_side_t *side = &forest->sides[HY_LEAVES];
    const round_t round = {call, forest, forest->host.sent[HY_ROOTS]};

    for (const hy_neighbour_t *neighbour = side->neighbours;
         neighbour < side->neighbours + side->neighbour_count; neighbour++) {
        if (neighbour == side->own)
            continue;
        copy_units((view_t){exchange->old, neighbour->indices}, await_message(&round, neighbour),
                   neighbour->edges, exchange->unit);
        give_credit(&round, neighbour);
    }
}

void hy_host_forest_end(const char *call, hy_forest_t *forest)
{
    const hy_arithmetic_t *how = &forest->exchange.arithmetic;

    if (forest->exchange.kind == HY_SF_FETCH_OP) {
        respond_to_fetches(call, forest);
        receive_responses(call, forest);
    } else if (forest->exchange.kind == HY_SF_REDUCE &&
               halyard_accumulates_in_float(how->reduction, how->element)) {
        receive_in_float(call, forest);
    } else {
        receive(call, forest, !hy_sending_side(&forest->exchange));
    }
}

/* ---- Opening and closing ---- */

/* Calls `action` for each neighbour but this PE, in the rounds of its side's next two messages. */
static void for_each_buffer(const char *call, const hy_forest_t *forest,
                            void (*action)(const round_t *, const hy_neighbour_t *))
{
    for (int i = 0; i < 2 * HY_SIDES; i++) {
        const hy_side_t *side = &forest->sides[i / 2];
        const round_t round = {call, forest, forest->host.sent[i / 2] + 1 + (unsigned)i % 2};

        for (const hy_neighbour_t *neighbour = side->neighbours;
             neighbour < side->neighbours + side->neighbour_count; neighbour++)
            if (neighbour != side->own)
                action(&round, neighbour);
    }
}

static void clear_buffer(const round_t *round, const hy_neighbour_t *neighbour)
{
    *buffer_at(round, neighbour->buffer) = (hy_recv_buffer_t){0};
}

static void await_credit(const round_t *round, const hy_neighbour_t *neighbour)
{
    (void)open_message(round, neighbour);
}

static size_t max_edges_packed(const hy_side_t *side)
{
    size_t max = side->own != NULL;

    for (const hy_neighbour_t *neighbour = side->neighbours;
         neighbour < side->neighbours + side->neighbour_count; neighbour++)
        if (hy_node_rank(neighbour->pe) < 0)
            max = hy_max(max, neighbour->edges);
    return max;
}

bool hy_host_forest_open(const char *call, hy_team_t *team, hy_forest_t *forest)
{
    const size_t edges = hy_max(max_edges_packed(&forest->sides[HY_ROOTS]),
                                max_edges_packed(&forest->sides[HY_LEAVES]));

    forest->host.block = hy_team_block_take(call, team, SHMEMX_SPACE_HOST,
                                            hy_saturating_multiply(forest->half_bytes, 2));
    if (!forest->host.block)
        return false;
    forest->host.send_buffer = hy_allocate(call, 1, edges * forest->max_unit_bytes + 1);
    for_each_buffer(call, forest, clear_buffer);
    return true;
}

void hy_host_forest_drain(const char *call, hy_forest_t *forest)
{
    for_each_buffer(call, forest, await_credit);
}

void hy_host_forest_close(const char *call, hy_forest_t *forest)
{
    hy_team_block_release(call, SHMEMX_SPACE_HOST, forest->host.block);
    free(forest->host.send_buffer);
    free(forest->host.partials);
}
