#include "rma/task.h"

#include "rma/context.h"

#include <stdlib.h>

struct hy_task {
    hy_fiber_t *fiber;
    shmem_ctx_t context;
    hy_task_pool_t *pool;
    hy_task_t *next_idle;
};

shmem_ctx_t hy_background_context_create(const char *call, hy_exec_context_t exec_context)
{
    shmem_ctx_t context = hy_context_create(call, &hy_world, SHMEM_CTX_PRIVATE);

    if (context == SHMEM_CTX_INVALID)
        hy_fatal(call, "this PE has too many contexts; destroy some with shmem_ctx_destroy");
    hy_context_of(call, context)->endpoint.exec_context = exec_context;
    return context;
}

hy_task_t *hy_task_start(const char *call, hy_task_pool_t *pool, hy_team_t *team,
                         void (*run)(void *argument), void *argument)
{
    hy_task_t *task = pool->idle;

    if (task) {
        pool->idle = task->next_idle;
    } else {
        task = hy_allocate(call, 1, sizeof *task);
        *task = (hy_task_t){hy_fiber_new(call),
                            hy_background_context_create(
                                call, pool->is_for_proxy ? HY_EXEC_PROXY : HY_EXEC_BACKGROUND),
                            pool, NULL};
    }
    team->context = hy_team_on_node(team)->context = task->context;
    hy_fiber_start(task->fiber, run, argument);
    return task;
}

hy_fiber_status_t hy_task_poll(hy_task_t *task)
{
    const hy_fiber_status_t status = hy_fiber_resume(task->fiber);

    if (status == HY_FIBER_DONE) {
        task->next_idle = task->pool->idle;
        task->pool->idle = task;
    }
    return status;
}

void hy_task_pool_clear(const char *call, hy_task_pool_t *pool)
{
    for (hy_task_t *task; (task = pool->idle); free(task)) {
        pool->idle = task->next_idle;
        hy_context_destroy(call, task->context);
        hy_fiber_free(call, task->fiber);
    }
}
