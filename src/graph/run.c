#include "graph/run.h"

#include "graph/access.h"
#include "graph/blocks.h"
#include "graph/control.h"
#include "graph/dispatch.h"
#include "graph/failure.h"
#include "graph/negotiation.h"
#include "graph/quota.h"
#include "graph/scheduler_state.h"
#include "graph/submission.h"
#include "graph/transfer.h"

#include <inttypes.h>
#include <string.h>

/*
 * A CUDA graph's replay does not pass through the submission queue. It runs after all launches
 * submitted before it, except those that still wait for their streams.
 */
static hy_graph_launch_t *take_replay(hy_graph_t *graph)
{
    const uint64_t launch_id =
        atomic_load_explicit(&graph->semaphore->launch_id, memory_order_acquire);

    if (launch_id == 0 || hy_submission_has_launches())
        return NULL;
    atomic_store_explicit(&graph->semaphore->launch_id, 0, memory_order_relaxed);
    atomic_fetch_add_explicit(&graph->launched, 1, memory_order_relaxed);
    return (hy_graph_launch_t *)launch_id;
}

static hy_graph_launch_t *take_launch(hy_graph_t *graph)
{
    hy_graph_launch_t *launch = STAILQ_FIRST(&graph->launches);

    if (launch && (launch->stream_wait == 0 ||
                   atomic_load_explicit(&graph->semaphore->arrived, memory_order_acquire) >=
                       launch->stream_wait)) {
        STAILQ_REMOVE_HEAD(&graph->launches, in_queue);
        return launch;
    }
    return hy_graph_awaits_replays(graph) ? take_replay(graph) : NULL;
}

/* A vertex resets itself when it completes, but those of a failed launch may not have completed. */
static void reset_after_failure(hy_graph_t *graph)
{
    for (uint32_t i = 0; i < graph->vertices.count; i++) {
        hy_vertex_t *vertex = &graph->vertices.items[i];

        vertex->missing = vertex->ninputs;
        vertex->step = 0;
        vertex->admission = HY_NOT_ADMITTED;
        vertex->transferred = 0;
    }
    graph->failure.code = 0;
}

static bool can_run(hy_graph_t *graph)
{
    if (graph->failure.code && graph->is_failure_reported)
        reset_after_failure(graph);
    graph->is_failure_reported = false;
    if (graph->build_error.code)
        graph->failure = graph->build_error;
    if (!graph->failure.code && graph->current->lacks_params)
        hy_failure_raise(&graph->failure, HY_SCHEDULER, SHMEMX_ERROR_ARGUMENT,
                         "params is NULL in launch %" PRIu64 "; pass the graph's %" PRIu32
                         " parameters",
                         graph->number, graph->nparams);
    return !graph->failure.code;
}

static void begin_launch(hy_graph_t *graph)
{
    if (graph->number++ == 0)
        hy_control_send_collective_count(HY_SCHEDULER, graph);
    if (!can_run(graph)) {
        hy_control_send_failure(HY_SCHEDULER, graph);
        return;
    }
    hy_blocks_empty_arena(graph);
    graph->unfinished = graph->vertices.count;
    graph->roots_left = graph->roots.count;
}

/* Roots become ready in batches, so that each is brought into the cache only once. */
static void release_roots(hy_graph_t *graph)
{
    const uint32_t *end = graph->roots.items + graph->roots.count;

    for (int i = 0; i < HY_STEPS_PER_TURN / 2 && graph->roots_left > 0; i++)
        hy_vertex_make_ready(&graph->vertices.items[*(end - graph->roots_left--)]);
}

/* Copies the vertex's value along its edges, and makes ready the targets that have all inputs. */
static void complete(hy_graph_t *graph, hy_vertex_t *vertex)
{
    const hy_edge_t *edges = graph->edges.items + vertex->first_edge;

    vertex->step = 0;
    vertex->admission = HY_NOT_ADMITTED;
    graph->unfinished -= vertex != &graph->final_close;
    for (const hy_edge_t *edge = edges; edge < edges + vertex->nedges; edge++) {
        hy_vertex_t *target = &graph->vertices.items[edge->target];

        if (edge->argument_index != HY_NO_INDEX)
            graph->arguments.items[edge->argument_index] = vertex->value;
        if (--target->missing == 0) {
            target->missing = target->ninputs;
            hy_vertex_make_ready(target);
        }
    }
    hy_vertex_set_state(vertex, HY_DONE);
}

/*
 * Returns whether the vertex must finish although its launch has failed. One that a quota has just
 * admitted has not begun its work, so it need not.
 */
static bool must_drain(const hy_vertex_t *vertex)
{
    return hy_vertex_state(vertex, vertex->graph->number) == HY_RUNNING &&
           !hy_kinds[vertex->kind].waits_for_peers &&
           (vertex->admission == HY_NOT_ADMITTED || vertex->step > 0);
}

static void step(hy_graph_t *graph, hy_vertex_t *vertex)
{
    hy_reason_t why;

    if (HY_UNLIKELY(graph->failure.code) && !must_drain(vertex))
        return;

    const int code = hy_dispatch[vertex->kind].step(vertex, &why);
    if (code == 0)
        complete(graph, vertex);
    else if (code == SHMEMX_PENDING)
        hy_vertex_set_state(vertex, HY_RUNNING);
    else
        hy_vertex_fail(vertex, code, &why);
}

void hy_run_resume(hy_vertex_t *vertex)
{
    step(vertex->graph, vertex);
}

/* All ready vertices start before any transfer is completed, so that transfers share a flush. */
static void run_ready(hy_graph_t *graph)
{
    while (!STAILQ_EMPTY(&graph->ready) && graph->steps_in_turn < HY_STEPS_PER_TURN) {
        for (; !STAILQ_EMPTY(&graph->ready) && graph->steps_in_turn < HY_STEPS_PER_TURN;
             graph->steps_in_turn++)
            step(graph, hy_queue_take(&graph->ready));
        if (graph->transferring > 0)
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

/*
 * The error is read before polling, so everything that the peer sent before it is seen. That may be
 * all that the vertices wait for, and then the launch does not fail here. A round that is under way
 * may be too.
 */
static void poll_peers(hy_graph_t *graph)
{
    hy_reason_t why;
    const int peer_error = hy_control_check_peers(graph, &why);

    hy_graph_poll_word_waits(graph);
    if (peer_error == SHMEMX_ERROR_PEER && hy_negotiation_is_bound(graph))
        return;
    if (peer_error && graph->waiting > 0 && STAILQ_EMPTY(&graph->ready))
        hy_vertex_fail(first_that_waits(graph), peer_error, &why);
}

static bool is_done(const hy_graph_t *graph)
{
    return (graph->unfinished == 0 || graph->failure.code) && STAILQ_EMPTY(&graph->ready) &&
           graph->transferring == 0 && graph->offloaded == 0 && !hy_negotiation_is_bound(graph);
}

static void close_remaining(hy_graph_t *graph)
{
    graph->final_close.step = 0;
    hy_vertex_set_state(&graph->final_close, HY_RUNNING);
    step(graph, &graph->final_close);
}

static void end_launch(hy_graph_t *graph)
{
    const uint64_t stream_wait = graph->current->stream_wait;
    const bool is_replay = graph->current->is_captured;

    if (graph->failure.code) {
        graph->waiting = graph->roots_left = graph->nposted = 0;
        STAILQ_INIT(&graph->word_waits);
        memset(graph->posted, 0, (graph->collectives.count / 64 + 1) * sizeof *graph->posted);
    }
    graph->opens = NULL;
    hy_quotas_end_launch(graph);
    if (!is_replay)
        hy_submission_recycle(graph->current);
    graph->current = NULL;
    atomic_store_explicit(&graph->last_code, graph->failure.code, memory_order_relaxed);
    atomic_store_explicit(&graph->ended, graph->number, memory_order_release);
    if (is_replay) {
        atomic_store_explicit(&graph->semaphore->is_done, 1, memory_order_release);
    } else if (stream_wait > 0) {
        atomic_store_explicit(&graph->semaphore->released, stream_wait, memory_order_release);
        hy_submission_end_activity(HY_SCHEDULER);
    }
}

static bool advance(hy_graph_t *graph)
{
    graph->steps_in_turn = 0;
    if (!graph->current) {
        graph->current = take_launch(graph);
        if (!graph->current)
            return false;
        begin_launch(graph);
        graph->steps_in_turn++;
    }
    if (graph->waiting > 0 && !graph->failure.code)
        poll_peers(graph);
    if (graph->roots_left > 0 && !graph->failure.code)
        release_roots(graph);
    run_ready(graph);
    if (graph->nposted > 0) {
        hy_negotiation_progress(graph);
        run_ready(graph);
    }
    if (graph->is_busy || graph->held[HY_DESCRIPTORS] + graph->held[HY_MEMORY] > 0)
        hy_quotas_set_busy(graph, graph->transferring > 0 || !STAILQ_EMPTY(&graph->ready));
    if (!is_done(graph))
        return graph->steps_in_turn > 0;
    if (graph->open_files > 0)
        close_remaining(graph);
    else
        end_launch(graph);
    return true;
}

/* Returns whether a turn may find work. If not, only a worker or a new launch can change that. */
static bool needs_turns(const hy_graph_t *graph)
{
    if (!graph->current)
        return hy_graph_awaits_replays(graph) || !STAILQ_EMPTY(&graph->launches);
    return !STAILQ_EMPTY(&graph->ready) || graph->transferring > 0 ||
           hy_negotiation_is_bound(graph) ||
           ((graph->waiting > 0 || graph->roots_left > 0) && !graph->failure.code);
}

bool hy_run_turn(hy_graph_t *graph)
{
    const bool has_advanced = advance(graph);

    if (needs_turns(graph))
        hy_scheduler_enqueue(graph);
    else
        hy_scheduler_dequeue(graph);
    return has_advanced;
}
