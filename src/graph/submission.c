#include "graph/submission.h"

#include "diag/wait_record.h"
#include "util/thread.h"

#include <string.h>

static struct {
    _Alignas(HY_CACHE_PAIR) pthread_mutex_t lock;
    hy_launches_t launches;
    size_t activities;
    _Alignas(HY_CACHE_PAIR) atomic_bool has_any; /* Threads poll it without the lock. */
} queue = {.lock = PTHREAD_MUTEX_INITIALIZER, .launches = STAILQ_HEAD_INITIALIZER(queue.launches)};

hy_graph_launch_t *hy_submission_prepare(const char *call, hy_graph_t *graph,
                                         const uint64_t *params)
{
    const size_t bytes = graph->nparams * sizeof *params;

    hy_lock(call, &queue.lock);

    hy_graph_launch_t *launch = STAILQ_FIRST(&graph->spare_launches);
    if (launch)
        STAILQ_REMOVE_HEAD(&graph->spare_launches, in_queue);
    hy_unlock(call, &queue.lock);
    if (!launch)
        launch = hy_allocate(call, 1, sizeof *launch + bytes);
    launch->graph = graph;
    launch->stream_wait = 0;
    launch->lacks_params = !params && bytes > 0;
    if (params)
        memcpy(launch->params, params, bytes);
    return launch;
}

static void begin_activity(void)
{
    if (queue.activities++ == 0)
        atomic_store_explicit(&hy_own_status()->has_background, true, memory_order_relaxed);
}

void hy_submission_begin_activity(const char *call)
{
    hy_lock(call, &queue.lock);
    begin_activity();
    hy_unlock(call, &queue.lock);
}

static void end_activity(void)
{
    if (--queue.activities == 0)
        atomic_store_explicit(&hy_own_status()->has_background, false, memory_order_release);
}

void hy_submission_end_activity(const char *call)
{
    hy_lock(call, &queue.lock);
    end_activity();
    hy_unlock(call, &queue.lock);
}

void hy_submission_recycle(hy_graph_launch_t *launch)
{
    hy_lock(HY_SCHEDULER, &queue.lock);
    STAILQ_INSERT_HEAD(&launch->graph->spare_launches, launch, in_queue);
    if (launch->stream_wait == 0)
        end_activity();
    hy_unlock(HY_SCHEDULER, &queue.lock);
}

void hy_submission_enqueue(const char *call, hy_graph_launch_t *launch)
{
    atomic_fetch_add_explicit(&launch->graph->launched, 1, memory_order_relaxed);
    hy_lock(call, &queue.lock);
    begin_activity();
    STAILQ_INSERT_TAIL(&queue.launches, launch, in_queue);
    atomic_store_explicit(&queue.has_any, true, memory_order_seq_cst);
    hy_unlock(call, &queue.lock);
}

bool hy_submission_has_launches(void)
{
    return atomic_load_explicit(&queue.has_any, memory_order_seq_cst);
}

void hy_submission_dequeue_all(hy_launches_t *launches)
{
    hy_lock(HY_SCHEDULER, &queue.lock);
    STAILQ_CONCAT(launches, &queue.launches);
    atomic_store_explicit(&queue.has_any, false, memory_order_relaxed);
    hy_unlock(HY_SCHEDULER, &queue.lock);
}
