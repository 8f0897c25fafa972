/*
 * A task is a team's blocking calls, made into something that is started and then polled. The calls
 * run on a fiber, which the wait loop suspends instead of waiting (diag/wait.h). So a blocking
 * collective, a graph's vertex and a kernel's host fallback all run the same code.
 */
#ifndef HY_RMA_TASK_H
#define HY_RMA_TASK_H

#include "rma/endpoint.h"
#include "team/team.h"
#include "util/fiber.h"

typedef struct hy_task hy_task_t;

/* Keeps finished tasks for reuse. One thread at a time uses a pool and its tasks. Zero is empty. */
typedef struct {
    hy_task_t *idle;
    bool is_for_proxy; /* Kernels wait for its tasks. */
} hy_task_pool_t;

/*
 * Returns a task that calls `run` when it is first polled. `team` is a duplicate that no other task
 * is using. It gets the task's context.
 */
hy_task_t *hy_task_start(const char *call, hy_task_pool_t *pool, hy_team_t *team,
                         void (*run)(void *argument), void *argument);

/* Never waits for another PE to call anything. A task that is done is back in its pool. */
hy_fiber_status_t hy_task_poll(hy_task_t *task);

/* All the pool's tasks must be done. */
void hy_task_pool_clear(const char *call, hy_task_pool_t *pool);

/* Returns a private context of the whole job, for work in the background. */
shmem_ctx_t hy_background_context_create(const char *call, hy_exec_context_t exec_context);

#endif
