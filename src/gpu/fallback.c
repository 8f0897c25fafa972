#include "gpu/fallback.h"

#include "gpu/caller.h"
#include "gpu/state.h"
#include "kernels/staging.h"
#include "rma/strided.h"
#include "rma/task.h"

#include <stdlib.h>

typedef struct fallback {
    struct fallback *next;
    hy_task_t *task;
    hy_team_t *team;
    halyard_fallback_t what;
    char call[HY_CALLER_BYTES];
} fallback_t;

hy_fallback_handler_t *hy_fallback_handler;

static hy_task_pool_t pool = {.is_for_proxy = true};
static fallback_t *outstanding;

static void run_collective(void *argument)
{
    const fallback_t *fallback = argument;

    hy_fallback_handler(fallback->call, fallback->team, &fallback->what);
}

static void start_collective(const char *call, const halyard_fallback_request_t *request)
{
    fallback_t *fallback = hy_allocate(call, 1, sizeof *fallback);
    hy_team_t *team = hy_team_at_gpu_index(request->what.gpu_index);

    hy_name_caller(&request->caller, fallback->call);
    if (!team)
        hy_fatal(fallback->call,
                 "the team was destroyed meanwhile; let the GPU finish with it first");
    fallback->what = request->what;
    fallback->team = request->what.piece.flags & HY_ON_RAIL
                         ? hy_team_of_rail(fallback->call, team)
                         : hy_team_of_channel(fallback->call, team, request->what.channel);
    fallback->task = hy_task_start(fallback->call, &pool, fallback->team, run_collective, fallback);
    fallback->next = outstanding;
    outstanding = fallback;
}

void hy_fallback_submit(const char *call, const halyard_fallback_request_t *request)
{
    const halyard_collective_t *task = &request->what.task;

    if (request->what.piece.flags & HY_ONLY_COPIES)
        hy_copy_strided(task->dest, task->source, &task->chunk);
    else
        start_collective(call, request);
}

bool hy_fallback_progress(void)
{
    bool has_advanced = false;

    for (fallback_t **link = &outstanding, *fallback; (fallback = *link);) {
        const hy_fiber_status_t status = hy_task_poll(fallback->task);
        const halyard_fallback_t *what = &fallback->what;

        has_advanced |= status != HY_FIBER_BLOCKED;
        if (status != HY_FIBER_DONE) {
            link = &fallback->next;
            continue;
        }

        /* This publishes the results to the kernel or stream that waits for the flag. */
        atomic_store_explicit(
            hy_shared32(&hy_gpu.state.queue->done[what->gpu_index][what->channel]), 1,
            memory_order_release);
        *link = fallback->next;
        free(fallback);
    }
    return has_advanced;
}

bool hy_fallback_has_outstanding(void)
{
    return outstanding != NULL;
}

void hy_fallback_stop(const char *call)
{
    hy_task_pool_clear(call, &pool);
}
