/*
 * The threads that run blocking tasks: file operations and callbacks. The scheduler's lock guards
 * the pool.
 */
#ifndef HY_GRAPH_WORKER_POOL_H
#define HY_GRAPH_WORKER_POOL_H

#include "graph/scheduler_state.h"

/*
 * Releases the scheduler's lock. First it wakes the background thread and a worker, if the holder
 * has left work for them.
 */
void hy_scheduler_unlock(void);

/* Returns whether any blocking task is queued or running. This needs no lock. */
bool hy_worker_pool_is_busy(void);

/* Returns the graph whose task the calling thread is running, or NULL. This needs no lock. */
const hy_graph_t *hy_worker_pool_current_graph(void);

/* Joins all workers. The caller must not hold the lock, and no task may be left. */
void hy_worker_pool_join(const char *call);

#endif
