#include "graph/launch.h"

#include "diag/wait_record.h"
#include "graph/build.h"
#include "graph/failure.h"
#include "graph/handles.h"
#include "graph/scheduler.h"
#include "graph/submission.h"
#include "graph/worker_pool.h"
#include "rma/route.h"

static hy_graph_launch_t *prepare(const char *call, hy_graph_t *graph, const uint64_t *params)
{
    if (HY_UNLIKELY(!graph->is_frozen))
        hy_graph_freeze(call, graph);
    return hy_submission_prepare(call, graph, params);
}

int hy_graph_launch(const char *call, shmemx_graph_t handle, const uint64_t *params)
{
    hy_graph_t *graph = hy_graph_find(call, handle);

    if (!graph)
        return SHMEMX_ERROR_ARGUMENT;
    hy_local_flush(call);
    hy_submission_enqueue(call, prepare(call, graph, params));
    hy_scheduler_notify();
    return 0;
}

static int ensure_semaphore(const char *call, hy_graph_t *graph)
{
    hy_reason_t why;

    if (!hy_scheduler_has_thread())
        return hy_failure_raise(&graph->reported, call, SHMEMX_ERROR_NO_THREAD,
                                "with HALYARD_GRAPH_PROGRESS=caller no thread would run the graph "
                                "while the stream waits; unset it, or use shmemx_graph_launch");
    if (graph->semaphore)
        return 0;
    if (!hy_gpu_is_attached(&why))
        return hy_failure_raise(&graph->reported, call, SHMEMX_ERROR_NO_GPU, "%s", why.text);
    graph->semaphore = hy_stream_semaphore_take(call, &why);
    return graph->semaphore
               ? 0
               : hy_failure_raise(&graph->reported, call, SHMEMX_ERROR_NO_MEMORY, "%s", why.text);
}

static void capture(const char *call, hy_graph_launch_t *launch, struct CUstream_st *stream)
{
    hy_graph_t *graph = launch->graph;

    launch->is_captured = true;

    /* The GPU may replay it at any time, so its activity lasts until the graph is destroyed. */
    if (!hy_graph_awaits_replays(graph))
        hy_submission_begin_activity(call);
    hy_scheduler_lock();
    STAILQ_INSERT_TAIL(&graph->captured, launch, in_queue);
    hy_scheduler_enqueue(graph);
    hy_scheduler_unlock();
    hy_stream_semaphore_capture(call, graph->semaphore, (uintptr_t)launch, stream);
}

int hy_graph_launch_on_stream(const char *call, shmemx_graph_t handle, const uint64_t *params,
                              struct CUstream_st *stream)
{
    hy_graph_t *graph = hy_graph_find(call, handle);
    const int code = graph ? ensure_semaphore(call, graph) : SHMEMX_ERROR_ARGUMENT;

    if (code)
        return code;

    hy_graph_launch_t *launch = prepare(call, graph, params);
    if (hy_stream_semaphore_would_capture(call, stream)) {
        capture(call, launch, stream);
        return 0;
    }

    /*
     * Submit first, because enqueueing the stream's wait blocks if the stream is full or
     * synchronous.
     */
    hy_local_flush(call);
    launch->stream_wait = graph->semaphore->enqueued + 1;
    hy_submission_enqueue(call, launch);
    hy_scheduler_notify();
    hy_stream_semaphore_enqueue(call, graph->semaphore, stream);
    return 0;
}

/* A query is for a vertex's value in the latest launch or, if `vertex` is NULL, for its end. */
typedef struct {
    const hy_graph_t *graph;
    const hy_vertex_t *vertex;
} query_t;

static uint64_t latest_launch(const hy_graph_t *graph)
{
    return atomic_load_explicit(&graph->launched, memory_order_relaxed);
}

static bool has_value(const query_t *query)
{
    return query->vertex && hy_vertex_state(query->vertex, latest_launch(query->graph)) == HY_DONE;
}

static bool is_query_complete(const void *argument)
{
    const query_t *query = argument;

    return has_value(query) || atomic_load_explicit(&query->graph->ended, memory_order_acquire) >=
                                   latest_launch(query->graph);
}

void hy_graph_await(hy_graph_t *graph)
{
    hy_scheduler_drive("shmemx_graph_destroy or shmem_finalize", graph, is_query_complete,
                       &(query_t){graph, NULL});
}

static int make_query(const char *call, hy_graph_t *graph, shmemx_val_t value, query_t *query)
{
    hy_reason_t why;

    *query = (query_t){graph, NULL};
    if (hy_worker_pool_current_graph() == graph) {
        hy_warn(call, "a callback asks about its own graph, which waits for it; pass the value to "
                      "the callback as an argument");
        return SHMEMX_ERROR_ORDER;
    }
    if (latest_launch(graph) == 0)
        return hy_failure_raise(&graph->reported, call, SHMEMX_ERROR_ORDER,
                                "the graph has not been launched; call shmemx_graph_launch first");

    /* These query the end of the launch, because an error is returned only once nothing runs. */
    if (value.owner == HALYARD_OWNER_OF_ALL || value.owner == HALYARD_OWNER_OF_CONSTANTS ||
        graph->change_error.code)
        return 0;
    query->vertex = hy_graph_producer(graph, "value", value, &why);
    return query->vertex
               ? 0
               : hy_failure_raise(&graph->reported, call, SHMEMX_ERROR_ARGUMENT, "%s", why.text);
}

static int report_failure(hy_graph_t *graph)
{
    hy_scheduler_lock();
    graph->reported = graph->failure;
    graph->is_failure_reported = true;
    hy_scheduler_unlock();
    return graph->reported.code;
}

static int query_result(hy_graph_t *graph, const query_t *query, shmemx_val_t value,
                        uint64_t *result)
{
    if (!has_value(query) && atomic_load_explicit(&graph->last_code, memory_order_relaxed))
        return report_failure(graph);
    if (graph->change_error.code) {
        graph->reported = graph->change_error;
        graph->change_error.code = 0;
        return graph->reported.code;
    }
    if (result)
        *result = query->vertex ? query->vertex->value : value.bits;
    return 0;
}

static bool is_immediate(const hy_graph_t *graph, shmemx_val_t value)
{
    return value.owner == HALYARD_OWNER_OF_CONSTANTS && !graph->change_error.code;
}

static int test_or_wait(const char *call, shmemx_graph_t handle, shmemx_val_t value, bool waits,
                        uint64_t *result)
{
    hy_graph_t *graph = hy_graph_find(call, handle);
    query_t query;
    const int code = graph ? make_query(call, graph, value, &query) : SHMEMX_ERROR_ARGUMENT;

    if (code)
        return code;
    if (is_immediate(graph, value)) {
        if (result)
            *result = value.bits;
        return 0;
    }
    if (waits) {
        hy_scheduler_drive(call, graph, is_query_complete, &query);
    } else if (!is_query_complete(&query)) {
        hy_scheduler_prefer(graph);
        if (hy_wait_after_failed_test())
            hy_record_wait(NULL, HY_WAIT_TEST, call, "a graph");
        if (!is_query_complete(&query))
            return SHMEMX_PENDING;
    }
    return query_result(graph, &query, value, result);
}

int hy_graph_test(const char *call, shmemx_graph_t handle, shmemx_val_t value, uint64_t *result)
{
    return test_or_wait(call, handle, value, false, result);
}

int hy_graph_wait(const char *call, shmemx_graph_t handle, shmemx_val_t value, uint64_t *result)
{
    return test_or_wait(call, handle, value, true, result);
}

const char *hy_graph_error(const char *call, shmemx_graph_t handle)
{
    const hy_graph_t *graph = hy_graph_find(call, handle);

    return graph ? graph->reported.text : "the graph was destroyed or never created";
}
