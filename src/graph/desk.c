#include "graph/desk.h"

#include "util/thread.h"

#include <string.h>

static const char scheduler[] = "shmemx_graph_launch";

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static hy_launches_t left = STAILQ_HEAD_INITIALIZER(left);
static atomic_bool has_any;

hy_graph_launch_t *hy_desk_prepare(const char *call, hy_graph_t *graph, const uint64_t *params)
{
    const size_t bytes = graph->nparams * sizeof *params;

    hy_lock(call, &lock);

    hy_graph_launch_t *launch = STAILQ_FIRST(&graph->spare_launches);
    if (launch)
        STAILQ_REMOVE_HEAD(&graph->spare_launches, in_queue);
    hy_unlock(call, &lock);
    if (!launch)
        launch = hy_allocate(call, 1, sizeof *launch + bytes);
    launch->graph = graph;
    launch->visit = 0;
    launch->lacks_params = !params && bytes > 0;
    if (params)
        memcpy(launch->params, params, bytes);
    return launch;
}

void hy_desk_recycle(hy_graph_launch_t *launch)
{
    hy_lock(scheduler, &lock);
    STAILQ_INSERT_HEAD(&launch->graph->spare_launches, launch, in_queue);
    hy_unlock(scheduler, &lock);
}

void hy_desk_leave(const char *call, hy_graph_launch_t *launch)
{
    atomic_fetch_add_explicit(&launch->graph->launched, 1, memory_order_relaxed);
    hy_lock(call, &lock);
    STAILQ_INSERT_TAIL(&left, launch, in_queue);
    atomic_store_explicit(&has_any, true, memory_order_seq_cst);
    hy_unlock(call, &lock);
}

bool hy_desk_has_launches(void)
{
    return atomic_load_explicit(&has_any, memory_order_seq_cst);
}

void hy_desk_clear(hy_launches_t *launches)
{
    hy_lock(scheduler, &lock);
    STAILQ_CONCAT(launches, &left);
    atomic_store_explicit(&has_any, false, memory_order_relaxed);
    hy_unlock(scheduler, &lock);
}
