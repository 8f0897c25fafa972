#include "graph/build.h"

#include "coll/elements.h"
#include "graph/backlog.h"
#include "graph/failure.h"
#include "graph/handles.h"
#include "rma/check.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PARAMS = 65536, INITIAL_CAPACITY = 16 };

/* Returns the array, grown if necessary to hold `count` + 1 items. */
static void *reserve_one(const char *call, void *items, uint32_t count, uint32_t *capacity,
                         size_t size)
{
    if (HY_LIKELY(count < *capacity))
        return items;

    const size_t new_capacity = hy_max(2 * (size_t)count, INITIAL_CAPACITY);
    items = new_capacity < HY_NO_INDEX ? realloc(items, new_capacity * size) : NULL;
    if (!items)
        hy_fatal(call,
                 "no memory for a graph with over %" PRIu32 " nodes or arguments; build a "
                 "smaller one, and launch it several times",
                 count);
    *capacity = (uint32_t)new_capacity;
    return items;
}

#define APPEND(call, array, ...)                                                           \
    do {                                                                                   \
        (array).items = reserve_one(call, (array).items, (array).count, &(array).capacity, \
                                    sizeof *(array).items);                                \
        (array).items[(array).count++] = __VA_ARGS__;                                      \
    } while (0)

hy_vertex_t *hy_graph_producer(hy_graph_t *graph, const char *name, shmemx_val_t value,
                               hy_reason_t *why)
{
    const bool is_own = value.owner == (uintptr_t)graph->handle;

    if (is_own && value.bits < graph->vertices.count)
        return &graph->vertices.items[value.bits];
    if (is_own)
        hy_fail(why, "%s is of a node that was refused; make all nodes before the first launch",
                name);
    else if (value.owner == HALYARD_OWNER_OF_ALL)
        hy_fail(why, "%s is SHMEMX_ALL, which has no value; pass a node's", name);
    else if (value.owner == HALYARD_OWNER_OF_CONSTANTS)
        hy_fail(why, "%s is a constant; pass the value of a node", name);
    else
        hy_fail(why,
                "%s is a value from another graph; wait for it there, and pass it to this one as a "
                "parameter",
                name);
    return NULL;
}

static hy_vertex_t *newest(hy_graph_t *graph)
{
    return &graph->vertices.items[graph->vertices.count - 1];
}

/* Adds an edge from `source` to the newest vertex. */
static void add_edge(const char *call, hy_graph_t *graph, uint32_t source, uint32_t argument_index)
{
    APPEND(call, graph->edges, (hy_edge_t){source, graph->vertices.count - 1, argument_index});
    graph->vertices.items[source].nedges++;
    newest(graph)->ninputs++;
}

/* Implements SHMEMX_ALL. Edges from the sinks suffice, since all other vertices lead to one. */
static void follow_all(const char *call, hy_graph_t *graph)
{
    for (; graph->last_after_all < graph->vertices.count - 1; graph->last_after_all++)
        if (graph->vertices.items[graph->last_after_all].nedges == 0)
            add_edge(call, graph, graph->last_after_all, HY_NO_INDEX);
}

static bool depend(const char *call, hy_graph_t *graph, const char *name, shmemx_val_t value,
                   uint32_t argument_index, hy_reason_t *why)
{
    if (value.owner == HALYARD_OWNER_OF_CONSTANTS)
        return true;
    if (value.owner == HALYARD_OWNER_OF_ALL && argument_index == HY_NO_INDEX) {
        follow_all(call, graph);
        return true;
    }

    const hy_vertex_t *producer = hy_graph_producer(graph, name, value, why);
    if (producer)
        add_edge(call, graph, hy_vertex_index(producer), argument_index);
    return producer != NULL;
}

static bool take_arguments(const char *call, hy_graph_t *graph,
                           const hy_vertex_params_t *vertex_params, hy_reason_t *why)
{
    const bool is_join = vertex_params->kind == HY_VERTEX_JOIN;

    if (vertex_params->narguments > 0 && !vertex_params->arguments)
        return hy_fail(why, "%s is NULL; pass an array of n values", is_join ? "vals" : "args");
    for (size_t i = 0; i < vertex_params->narguments; i++) {
        const char *name = hy_argument_name(vertex_params->kind, i);
        const uint32_t argument_index = is_join ? HY_NO_INDEX : graph->arguments.count;

        if (!is_join)
            APPEND(call, graph->arguments, vertex_params->arguments[i].bits);
        if (!depend(call, graph, name ? name : "an element of the array",
                    vertex_params->arguments[i], argument_index, why))
            return false;
    }
    return depend(call, graph, "after", vertex_params->after, HY_NO_INDEX, why);
}

/* Chains the vertices that use the arena, so that all members change it in the same order. */
static void queue_for_arena(const char *call, hy_graph_t *graph)
{
    if (graph->last_in_arena != HY_NO_INDEX)
        add_edge(call, graph, graph->last_in_arena, HY_NO_INDEX);
    graph->last_in_arena = graph->vertices.count - 1;
}

static bool set_up_alloc(const char *call, hy_graph_t *graph, hy_vertex_t *vertex, hy_reason_t *why)
{
    if (vertex->option != SHMEMX_GRAPH_SYMMETRIC)
        return vertex->option == SHMEMX_GRAPH_PRIVATE ||
               hy_fail(why,
                       "kind %d is not a kind of block; pass SHMEMX_GRAPH_PRIVATE or "
                       "SHMEMX_GRAPH_SYMMETRIC",
                       vertex->option);
    vertex->kind = HY_VERTEX_ALLOC_SYMMETRIC;
    vertex->partner = graph->last_symmetric_alloc;
    graph->last_symmetric_alloc = hy_vertex_index(vertex);
    queue_for_arena(call, graph);
    return true;
}

static bool set_up_free(const char *call, hy_graph_t *graph, hy_vertex_t *vertex,
                        shmemx_val_t address, hy_reason_t *why)
{
    hy_vertex_t *alloc = hy_graph_producer(graph, "addr", address, why);

    if (!alloc ||
        (alloc->kind != HY_VERTEX_ALLOC_PRIVATE && alloc->kind != HY_VERTEX_ALLOC_SYMMETRIC))
        return hy_fail(why, "addr is not a block; pass the value of shmemx_graph_alloc itself");
    vertex->partner = hy_vertex_index(alloc);
    if (alloc->has_free)
        return hy_fail(why, "the block of node %" PRIu32 " is freed twice; free it once",
                       vertex->partner);
    alloc->has_free = true;
    if (alloc->kind == HY_VERTEX_ALLOC_SYMMETRIC)
        queue_for_arena(call, graph);
    return true;
}

static bool set_up_param(hy_graph_t *graph, unsigned index, hy_reason_t *why)
{
    if (index >= MAX_PARAMS)
        return hy_fail(why, "index %u is too large; pass one below %d", index, MAX_PARAMS);
    graph->nparams = (uint32_t)hy_max(graph->nparams, index + 1);
    return true;
}

static bool can_reduce(const hy_vertex_params_t *vertex_params, hy_arithmetic_t *arithmetic,
                       hy_reason_t *why)
{
    return hy_arithmetic_of(vertex_params->type, (shmemx_op_t)vertex_params->option, arithmetic,
                            why) &&
           (arithmetic->combines ||
            hy_fail(why, "the operator combines nothing; pass SHMEMX_OP_SUM or the like"));
}

static bool set_up(const char *call, hy_graph_t *graph, const hy_vertex_params_t *vertex_params,
                   hy_reason_t *why)
{
    hy_vertex_t *vertex = newest(graph);
    hy_arithmetic_t arithmetic;

    switch (vertex_params->kind) {
    case HY_VERTEX_PARAM:
        return set_up_param(graph, (unsigned)vertex->option, why);
    case HY_VERTEX_PUT_SIGNAL:
        return hy_try_signal_op(vertex->option, why);
    case HY_VERTEX_ATOMIC:
        return hy_arithmetic_of(SHMEMX_TYPE_UINT64, (shmemx_op_t)vertex->option, &arithmetic, why);
    case HY_VERTEX_WAIT_UNTIL:
        return hy_try_comparison(vertex->option, why);
    case HY_VERTEX_REDUCE:
        return can_reduce(vertex_params, &arithmetic, why);
    case HY_VERTEX_ALLOC_PRIVATE:
        return set_up_alloc(call, graph, vertex, why);
    case HY_VERTEX_FREE:
        return set_up_free(call, graph, vertex, vertex_params->arguments[0], why);
    case HY_VERTEX_CALL:
        vertex->callback = vertex_params->callback;
        return vertex->callback || hy_fail(why, "fn is NULL; pass a function");
    default:
        return true;
    }
}

static void raise_build_error(const char *call, hy_graph_t *graph, uint32_t index,
                              const hy_reason_t *why)
{
    if (!graph->build_error.code)
        hy_failure_raise(&graph->build_error, call, SHMEMX_ERROR_ARGUMENT, "node %" PRIu32 ": %s",
                         index, why->text);
}

static bool can_change(const char *call, hy_graph_t *graph, uint32_t index)
{
    if (graph->is_frozen && !graph->change_error.code)
        hy_failure_raise(&graph->change_error, call, SHMEMX_ERROR_ORDER,
                         "node %" PRIu32 ": the graph has been launched, so it stays as it is; use "
                         "parameters for what changes, or make another graph",
                         index);
    return !graph->is_frozen;
}

shmemx_val_t hy_graph_add(shmemx_graph_t handle, const hy_vertex_params_t *vertex_params)
{
    const char *call = hy_kinds[vertex_params->kind].call;
    hy_graph_t *graph = hy_graph_of(call, handle);
    const uint32_t index = graph->vertices.count;
    hy_reason_t why;

    if (!can_change(call, graph, index))
        return halyard_val((uintptr_t)handle, index);
    APPEND(call, graph->vertices,
           (hy_vertex_t){.graph = graph,
                         .first_argument = graph->arguments.count,
                         .option = vertex_params->option,
                         .kind = (uint8_t)vertex_params->kind});
    if (!take_arguments(call, graph, vertex_params, &why) ||
        !set_up(call, graph, vertex_params, &why))
        raise_build_error(call, graph, index, &why);
    if (hy_kinds[newest(graph)->kind].is_collective) {
        newest(graph)->collective.index = graph->collectives.count;
        newest(graph)->collective.type = vertex_params->type;
        APPEND(call, graph->collectives, index);
    }
    return halyard_val((uintptr_t)handle, index);
}

void hy_graph_label(const char *call, shmemx_graph_t handle, shmemx_val_t value, const char *text)
{
    hy_graph_t *graph = hy_graph_of(call, handle);
    hy_reason_t why;
    hy_vertex_t *vertex = hy_graph_producer(graph, "node", value, &why);

    if (!can_change(call, graph, vertex ? hy_vertex_index(vertex) : graph->vertices.count))
        return;
    if (!vertex) {
        if (!graph->build_error.code)
            hy_failure_raise(&graph->build_error, call, SHMEMX_ERROR_ARGUMENT, "%s", why.text);
        return;
    }
    free(vertex->label);
    vertex->label = NULL;
    if (text)
        vertex->label = memcpy(hy_allocate(call, strlen(text) + 1, 1), text, strlen(text) + 1);
}

static void sort_edges(const char *call, hy_graph_t *graph)
{
    hy_vertex_t *vertices = graph->vertices.items;
    hy_edge_t *sorted = hy_allocate(call, graph->edges.count + 1, sizeof *sorted);
    uint32_t end = 0;

    for (uint32_t i = 0; i < graph->vertices.count; i++)
        vertices[i].first_edge = end += vertices[i].nedges;
    for (uint32_t i = graph->edges.count; i-- > 0;)
        sorted[--vertices[graph->edges.items[i].source].first_edge] = graph->edges.items[i];
    free(graph->edges.items);
    graph->edges.items = sorted;
}

void hy_graph_freeze(const char *call, hy_graph_t *graph)
{
    graph->is_frozen = true;
    APPEND(call, graph->arguments, 0); /* So the array is never NULL. */
    for (uint32_t i = 0; i < graph->vertices.count; i++) {
        hy_vertex_t *vertex = &graph->vertices.items[i];

        vertex->missing = vertex->ninputs;
        if (vertex->ninputs == 0)
            APPEND(call, graph->roots, i);
    }
    hy_backlog_assign_order(call, graph);
    sort_edges(call, graph);
    graph->posted = hy_allocate(call, graph->collectives.count / 64 + 1, sizeof *graph->posted);
}
