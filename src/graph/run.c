#include "graph/run.h"

#include "graph/desk.h"
#include "graph/failure.h"
#include "graph/meeting.h"
#include "graph/quota.h"
#include "graph/transfer.h"

#include <inttypes.h>

/* A replay is not on the desk. It goes after all launches before it, unless they await streams. */
static hy_graph_launch_t *take_replay(hy_graph_t *graph)
{
    const uint64_t errand = atomic_load_explicit(&graph->gate->errand, memory_order_acquire);

    if (errand == 0 || hy_desk_has_launches())
        return NULL;
    atomic_store_explicit(&graph->gate->errand, 0, memory_order_relaxed);
    atomic_fetch_add_explicit(&graph->launched, 1, memory_order_relaxed);
    return (hy_graph_launch_t *)errand;
}

static hy_graph_launch_t *take_launch(hy_graph_t *graph)
{
    hy_graph_launch_t *launch = STAILQ_FIRST(&graph->launches);

    if (launch &&
        (launch->visit == 0 ||
         atomic_load_explicit(&graph->gate->arrived, memory_order_acquire) >= launch->visit)) {
        STAILQ_REMOVE_HEAD(&graph->launches, in_queue);
        return launch;
    }
    return hy_graph_awaits_replays(graph) ? take_replay(graph) : NULL;
}

/* A vertex that finishes leaves itself as new. Those of a failed launch have not. */
static void recover(hy_graph_t *graph)
{
    for (uint32_t i = 0; i < graph->vertices.count; i++) {
        hy_vertex_t *vertex = &graph->vertices.items[i];

        vertex->missing = vertex->ninputs;
        vertex->step = 0;
        vertex->admission = HY_NOT_ADMITTED;
        vertex->moved = 0;
        if (hy_kinds[vertex->kind].is_collective)
            vertex->meeting->round = 0;
    }
    graph->failure.code = 0;
}

static bool can_run(hy_graph_t *graph)
{
    if (graph->failure.code && graph->is_failure_known)
        recover(graph);
    graph->is_failure_known = false;
    if (graph->mistake.code)
        graph->failure = graph->mistake;
    if (!graph->failure.code && graph->current->lacks_params)
        hy_failure_raise(&graph->failure, HY_SCHEDULER, SHMEMX_ERROR_ARGUMENT,
                         "params is NULL in launch %" PRIu64 "; pass the graph's %" PRIu32
                         " parameters",
                         graph->number, graph->nparams);
    return !graph->failure.code;
}

static void begin(hy_graph_t *graph)
{
    graph->number++;
    if (!can_run(graph)) {
        hy_post_tell_of_failure(HY_SCHEDULER, graph, false);
        return;
    }
    hy_blocks_empty_arena(graph);
    graph->unfinished = graph->vertices.count;
    graph->roots_left = graph->roots.count;
}

/* Some at a time, so that each is brought into the cache only once. */
static void admit_roots(hy_graph_t *graph)
{
    const uint32_t *end = graph->roots.items + graph->roots.count;

    for (int i = 0; i < HY_EFFORT_IN_A_TURN / 2 && graph->roots_left > 0; i++)
        hy_vertex_make_ready(&graph->vertices.items[*(end - graph->roots_left--)]);
}

static void conclude(hy_graph_t *graph, hy_vertex_t *vertex)
{
    const hy_edge_t *edges = graph->edges.items + vertex->first_edge;

    vertex->step = 0;
    vertex->admission = HY_NOT_ADMITTED;
    graph->unfinished -= vertex != &graph->closer;
    for (const hy_edge_t *edge = edges; edge < edges + vertex->nedges; edge++) {
        hy_vertex_t *target = &graph->vertices.items[edge->target];

        if (edge->slot != HY_NO_INDEX)
            graph->arguments.items[edge->slot] = vertex->value;
        if (--target->missing == 0) {
            target->missing = target->ninputs;
            hy_vertex_make_ready(target);
        }
    }
    hy_vertex_set_state(vertex, HY_DONE);
}

/* One that has just been admitted has not begun its work. */
static bool drains(const hy_vertex_t *vertex)
{
    return hy_vertex_state(vertex, vertex->graph->number) == HY_RUNNING &&
           !hy_kinds[vertex->kind].waits_for_peers &&
           (vertex->admission == HY_NOT_ADMITTED || vertex->step > 0);
}

static void step(hy_graph_t *graph, hy_vertex_t *vertex)
{
    hy_reason_t why;

    if (HY_UNLIKELY(graph->failure.code) && !drains(vertex))
        return;

    const int code = hy_kinds[vertex->kind].step(vertex, &why);
    if (code == 0)
        conclude(graph, vertex);
    else if (code == SHMEMX_PENDING)
        hy_vertex_set_state(vertex, HY_RUNNING);
    else
        hy_vertex_fail(vertex, code, &why);
}

void hy_run_resume(hy_vertex_t *vertex)
{
    step(vertex->graph, vertex);
}

/* All that is ready starts before any transfer is completed. */
static void run_ready(hy_graph_t *graph)
{
    while (!STAILQ_EMPTY(&graph->ready) && graph->effort < HY_EFFORT_IN_A_TURN) {
        for (; !STAILQ_EMPTY(&graph->ready) && graph->effort < HY_EFFORT_IN_A_TURN; graph->effort++)
            step(graph, hy_queue_take(&graph->ready));
        if (graph->moving > 0)
            hy_transfers_flush();
    }
}

static hy_vertex_t *first_that_waits(hy_graph_t *graph)
{
    hy_vertex_t *vertex = graph->vertices.items;

    while (!hy_kinds[vertex->kind].waits_for_peers ||
           hy_vertex_state(vertex, graph->number) != HY_RUNNING)
        vertex++;
    return vertex;
}

/* What a peer sent before its trouble is seen first, and may be all that is awaited. */
static void hear_from_peers(hy_graph_t *graph)
{
    hy_reason_t why;
    const int trouble = hy_post_trouble(graph, &why);

    hy_watchers_poll(graph);
    if (graph->collectives.count > 0)
        hy_meetings_poll(graph);
    if (trouble && graph->waiting > 0 && STAILQ_EMPTY(&graph->ready))
        hy_vertex_fail(first_that_waits(graph), trouble, &why);
}

static bool is_over(const hy_graph_t *graph)
{
    return (graph->unfinished == 0 || graph->failure.code) && STAILQ_EMPTY(&graph->ready) &&
           graph->moving == 0 && graph->working == 0;
}

static void close_the_rest(hy_graph_t *graph)
{
    graph->closer.step = 0;
    hy_vertex_set_state(&graph->closer, HY_RUNNING);
    step(graph, &graph->closer);
}

static void end(hy_graph_t *graph)
{
    const uint64_t visit = graph->current->visit;
    const bool is_replay = graph->current->is_captured;

    if (graph->failure.code) {
        graph->waiting = graph->roots_left = 0;
        STAILQ_INIT(&graph->watchers);
        hy_post_forget_senders(graph);
    }
    graph->opens = NULL;
    hy_quotas_end_launch(graph);
    if (!is_replay)
        hy_desk_recycle(graph->current);
    graph->current = NULL;
    atomic_store_explicit(&graph->outcome, graph->failure.code, memory_order_relaxed);
    atomic_store_explicit(&graph->ended, graph->number, memory_order_release);
    if (is_replay) {
        atomic_store_explicit(&graph->gate->is_done, 1, memory_order_release);
    } else if (visit > 0) {
        atomic_store_explicit(&graph->gate->released, visit, memory_order_release);
        hy_desk_end_activity(HY_SCHEDULER);
    }
}

bool hy_run_advance(hy_graph_t *graph)
{
    graph->effort = 0;
    if (!graph->current) {
        graph->current = take_launch(graph);
        if (!graph->current)
            return false;
        begin(graph);
        graph->effort++;
    }
    if (graph->waiting > 0 && !graph->failure.code)
        hear_from_peers(graph);
    if (graph->roots_left > 0 && !graph->failure.code)
        admit_roots(graph);
    run_ready(graph);
    if (graph->is_busy || graph->held[HY_DESCRIPTORS] + graph->held[HY_MEMORY] > 0)
        hy_quotas_note_busy(graph, graph->moving > 0 || !STAILQ_EMPTY(&graph->ready));
    if (!is_over(graph))
        return graph->effort > 0;
    if (graph->open_files > 0)
        close_the_rest(graph);
    else
        end(graph);
    return true;
}
