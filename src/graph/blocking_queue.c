#include "graph/blocking_queue.h"

hy_vertex_t *hy_only_blocking_task;

int hy_step_offload(hy_vertex_t *vertex, hy_reason_t *why)
{
    (void)why;
    if (vertex->step++ > 0)
        return 0;
    vertex->graph->offloaded++;
    if (!hy_blocking_queue_first()) {
        hy_only_blocking_task = vertex;
        return SHMEMX_PENDING;
    }
    if (hy_only_blocking_task)
        hy_backlog_add(HY_BACKLOG_BLOCKING_TASKS, hy_only_blocking_task);
    hy_only_blocking_task = NULL;
    hy_backlog_add(HY_BACKLOG_BLOCKING_TASKS, vertex);
    return SHMEMX_PENDING;
}
