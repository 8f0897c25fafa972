#include "graph/handles.h"

#include "boot/job.h"

#define NOT_LIVE "graph %p was destroyed or never created; pass one from shmemx_graph_create"

hy_handle_table_t hy_graph_handles = {.lock = PTHREAD_MUTEX_INITIALIZER};

static hy_graph_t *look_up(const char *call, shmemx_graph_t handle)
{
    hy_graph_t *graph = handle ? hy_handle_find(&hy_graph_handles, (uintptr_t)handle) : NULL;

    if (HY_UNLIKELY(!graph))
        hy_job_require(call);
    return graph;
}

hy_graph_t *hy_graph_of(const char *call, shmemx_graph_t handle)
{
    hy_graph_t *graph = look_up(call, handle);

    if (!graph)
        hy_fatal(call, NOT_LIVE, (void *)handle);
    return graph;
}

hy_graph_t *hy_graph_find(const char *call, shmemx_graph_t handle)
{
    hy_graph_t *graph = look_up(call, handle);

    if (!graph)
        hy_warn(call, NOT_LIVE, (void *)handle);
    return graph;
}
