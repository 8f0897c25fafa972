/* Launching graphs, and asking how a launch went. */
#include "diag/wait_record.h"
#include "graph/desk.h"
#include "graph/failure.h"
#include "graph/helpers.h"
#include "graph/scheduler.h"
#include "rma/route.h"

static hy_graph_launch_t *prepare(const char *call, hy_graph_t *graph, const uint64_t *params)
{
    if (HY_UNLIKELY(!graph->is_frozen))
        hy_graph_freeze(call, graph);
    return hy_desk_prepare(call, graph, params);
}

int hy_graph_launch(const char *call, shmemx_graph_t handle, const uint64_t *params)
{
    hy_graph_t *graph = hy_graph_find(call, handle);

    if (!graph)
        return SHMEMX_ERROR_ARGUMENT;
    hy_local_flush(call);
    hy_desk_leave(call, prepare(call, graph, params));
    hy_scheduler_nudge();
    return 0;
}

static int open_gate(const char *call, hy_graph_t *graph)
{
    hy_reason_t why;

    if (!hy_scheduler_has_thread())
        return hy_failure_raise(&graph->reported, call, SHMEMX_ERROR_NO_THREAD,
                                "with HALYARD_GRAPH_PROGRESS=caller no thread would run the graph "
                                "while the stream waits; unset it, or use shmemx_graph_launch");
    if (graph->gate)
        return 0;
    if (!hy_gpu_is_attached(&why))
        return hy_failure_raise(&graph->reported, call, SHMEMX_ERROR_NO_GPU, "%s", why.text);
    graph->gate = hy_stream_semaphore_take(call, &why);
    return graph->gate
               ? 0
               : hy_failure_raise(&graph->reported, call, SHMEMX_ERROR_NO_MEMORY, "%s", why.text);
}

static void capture(const char *call, hy_graph_launch_t *launch, struct CUstream_st *stream)
{
    hy_graph_t *graph = launch->graph;

    launch->is_captured = true;

    /* The GPU may replay it at any time, so it counts as under way until the graph is destroyed. */
    if (!hy_graph_awaits_replays(graph))
        hy_desk_begin_activity(call);
    hy_scheduler_enter();
    STAILQ_INSERT_TAIL(&graph->captured, launch, in_queue);
    hy_scheduler_enlist(graph);
    hy_scheduler_leave();
    hy_stream_semaphore_capture(call, graph->gate, (uintptr_t)launch, stream);
}

int hy_graph_launch_on_stream(const char *call, shmemx_graph_t handle, const uint64_t *params,
                              struct CUstream_st *stream)
{
    hy_graph_t *graph = hy_graph_find(call, handle);
    const int code = graph ? open_gate(call, graph) : SHMEMX_ERROR_ARGUMENT;

    if (code)
        return code;

    hy_graph_launch_t *launch = prepare(call, graph, params);
    if (hy_stream_semaphore_would_capture(call, stream)) {
        capture(call, launch, stream);
        return 0;
    }

    /* The scheduler knows first, because enqueueing blocks if the stream is full or synchronous. */
    hy_local_flush(call);
    launch->visit = graph->gate->enqueued + 1;
    hy_desk_leave(call, launch);
    hy_scheduler_nudge();
    hy_stream_semaphore_enqueue(call, graph->gate, stream);
    return 0;
}

/* What a caller asks for: a vertex's value in the latest launch, or with NULL the end of that. */
typedef struct {
    const hy_graph_t *graph;
    const hy_vertex_t *vertex;
} question_t;

static uint64_t latest(const hy_graph_t *graph)
{
    return atomic_load_explicit(&graph->launched, memory_order_relaxed);
}

static bool has_value(const question_t *question)
{
    return question->vertex &&
           hy_vertex_state(question->vertex, latest(question->graph)) == HY_DONE;
}

static bool is_answered(const void *argument)
{
    const question_t *question = argument;

    return has_value(question) ||
           atomic_load_explicit(&question->graph->ended, memory_order_acquire) >=
               latest(question->graph);
}

void hy_graph_await(hy_graph_t *graph)
{
    hy_scheduler_drive("shmemx_graph_destroy or shmem_finalize", graph, is_answered,
                       &(question_t){graph, NULL});
}

static int pose(const char *call, hy_graph_t *graph, shmemx_val_t value, question_t *question)
{
    hy_reason_t why;

    *question = (question_t){graph, NULL};
    if (hy_helper_graph() == graph) {
        hy_warn(call, "a callback asks about its own graph, which waits for it; pass the value to "
                      "the callback as an argument");
        return SHMEMX_ERROR_ORDER;
    }
    if (latest(graph) == 0)
        return hy_failure_raise(&graph->reported, call, SHMEMX_ERROR_ORDER,
                                "the graph has not been launched; call shmemx_graph_launch first");

    /* An error is returned only when nothing runs any more. */
    if (value.owner == HALYARD_OWNER_OF_ALL || value.owner == HALYARD_OWNER_OF_CONSTANTS ||
        graph->refusal.code)
        return 0;
    question->vertex = hy_graph_giver(graph, "value", value, &why);
    return question->vertex
               ? 0
               : hy_failure_raise(&graph->reported, call, SHMEMX_ERROR_ARGUMENT, "%s", why.text);
}

static int report_failure(hy_graph_t *graph)
{
    hy_scheduler_enter();
    graph->reported = graph->failure;
    graph->is_failure_known = true;
    hy_scheduler_leave();
    return graph->reported.code;
}

static int answer(hy_graph_t *graph, const question_t *question, shmemx_val_t value,
                  uint64_t *result)
{
    if (!has_value(question) && atomic_load_explicit(&graph->outcome, memory_order_relaxed))
        return report_failure(graph);
    if (graph->refusal.code) {
        graph->reported = graph->refusal;
        graph->refusal.code = 0;
        return graph->reported.code;
    }
    if (result)
        *result = question->vertex ? question->vertex->value : value.bits;
    return 0;
}

static bool is_at_hand(const hy_graph_t *graph, shmemx_val_t value)
{
    return value.owner == HALYARD_OWNER_OF_CONSTANTS && !graph->refusal.code;
}

static int ask(const char *call, shmemx_graph_t handle, shmemx_val_t value, bool waits,
               uint64_t *result)
{
    hy_graph_t *graph = hy_graph_find(call, handle);
    question_t question;
    const int code = graph ? pose(call, graph, value, &question) : SHMEMX_ERROR_ARGUMENT;

    if (code)
        return code;
    if (is_at_hand(graph, value)) {
        if (result)
            *result = value.bits;
        return 0;
    }
    if (waits) {
        hy_scheduler_drive(call, graph, is_answered, &question);
    } else if (!is_answered(&question)) {
        hy_scheduler_prefer(graph);
        if (hy_wait_after_failed_test())
            hy_record_wait(NULL, HY_WAIT_TEST, call, "a graph");
        if (!is_answered(&question))
            return SHMEMX_PENDING;
    }
    return answer(graph, &question, value, result);
}

int hy_graph_test(const char *call, shmemx_graph_t handle, shmemx_val_t value, uint64_t *result)
{
    return ask(call, handle, value, false, result);
}

int hy_graph_wait(const char *call, shmemx_graph_t handle, shmemx_val_t value, uint64_t *result)
{
    return ask(call, handle, value, true, result);
}

const char *hy_graph_error(const char *call, shmemx_graph_t handle)
{
    const hy_graph_t *graph = hy_graph_find(call, handle);

    return graph ? graph->reported.text : "the graph was destroyed or never created";
}
