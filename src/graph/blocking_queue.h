/*
 * The vertices whose blocking tasks (file operations and callbacks) wait for a worker. The
 * scheduler's lock guards the queue.
 */
#ifndef HY_GRAPH_BLOCKING_QUEUE_H
#define HY_GRAPH_BLOCKING_QUEUE_H

#include "graph/backlog.h"

/* A task that is alone in the queue is kept here, which saves a trip through the backlog. */
extern HY_HIDDEN hy_vertex_t *hy_only_blocking_task;

/* Queues the vertex's blocking task, and is pending until a worker has run it. */
hy_step_t hy_step_offload;

/* Returns NULL if the queue is empty. */
HY_INLINE hy_vertex_t *hy_blocking_queue_first(void)
{
    return hy_only_blocking_task ? hy_only_blocking_task
                                 : hy_backlog_first(HY_BACKLOG_BLOCKING_TASKS);
}

/* The queue must not be empty. */
HY_INLINE hy_vertex_t *hy_blocking_queue_take(void)
{
    hy_vertex_t *vertex =
        hy_only_blocking_task ? hy_only_blocking_task : hy_backlog_take(HY_BACKLOG_BLOCKING_TASKS);

    hy_only_blocking_task = NULL;
    hy_backlog_mark_served(HY_BACKLOG_BLOCKING_TASKS, vertex->graph);
    return vertex;
}

#endif
