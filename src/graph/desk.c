#include "graph/desk.h"

#include "diag/wait_record.h"
#include "util/thread.h"

#include <string.h>

static struct {
    _Alignas(HY_CACHE_PAIR) pthread_mutex_t lock;
    hy_launches_t left;
    size_t activities;
    _Alignas(HY_CACHE_PAIR) atomic_bool has_any; /* It is polled. */
} desk = {.lock = PTHREAD_MUTEX_INITIALIZER, .left = STAILQ_HEAD_INITIALIZER(desk.left)};

hy_graph_launch_t *hy_desk_prepare(const char *call, hy_graph_t *graph, const uint64_t *params)
{
    const size_t bytes = graph->nparams * sizeof *params;

    hy_lock(call, &desk.lock);

    hy_graph_launch_t *launch = STAILQ_FIRST(&graph->spare_launches);
    if (launch)
        STAILQ_REMOVE_HEAD(&graph->spare_launches, in_queue);
    hy_unlock(call, &desk.lock);
    if (!launch)
        launch = hy_allocate(call, 1, sizeof *launch + bytes);
    launch->graph = graph;
    launch->visit = 0;
    launch->lacks_params = !params && bytes > 0;
    if (params)
        memcpy(launch->params, params, bytes);
    return launch;
}

static void begin_activity(void)
{
    if (desk.activities++ == 0)
        atomic_store_explicit(&hy_own_status()->has_background, true, memory_order_relaxed);
}

void hy_desk_begin_activity(const char *call)
{
    hy_lock(call, &desk.lock);
    begin_activity();
    hy_unlock(call, &desk.lock);
}

static void end_activity(void)
{
    if (--desk.activities == 0)
        atomic_store_explicit(&hy_own_status()->has_background, false, memory_order_release);
}

void hy_desk_end_activity(const char *call)
{
    hy_lock(call, &desk.lock);
    end_activity();
    hy_unlock(call, &desk.lock);
}

void hy_desk_recycle(hy_graph_launch_t *launch)
{
    hy_lock(HY_SCHEDULER, &desk.lock);
    STAILQ_INSERT_HEAD(&launch->graph->spare_launches, launch, in_queue);
    if (launch->visit == 0)
        end_activity();
    hy_unlock(HY_SCHEDULER, &desk.lock);
}

void hy_desk_leave(const char *call, hy_graph_launch_t *launch)
{
    atomic_fetch_add_explicit(&launch->graph->launched, 1, memory_order_relaxed);
    hy_lock(call, &desk.lock);
    begin_activity();
    STAILQ_INSERT_TAIL(&desk.left, launch, in_queue);
    atomic_store_explicit(&desk.has_any, true, memory_order_seq_cst);
    hy_unlock(call, &desk.lock);
}

bool hy_desk_has_launches(void)
{
    return atomic_load_explicit(&desk.has_any, memory_order_seq_cst);
}

void hy_desk_clear(hy_launches_t *launches)
{
    hy_lock(HY_SCHEDULER, &desk.lock);
    STAILQ_CONCAT(launches, &desk.left);
    atomic_store_explicit(&desk.has_any, false, memory_order_relaxed);
    hy_unlock(HY_SCHEDULER, &desk.lock);
}
