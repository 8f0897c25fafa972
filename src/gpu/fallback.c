#include "gpu/fallback.h"

#include "gpu/caller.h"
#include "gpu/cpu_access.h"
#include "gpu/state.h"
#include "util/worker.h"

typedef struct {
    hy_worker_t *worker;
    halyard_fallback_request_t request;
} fallback_t;

hy_fallback_handler_t *hy_fallback_handler;

static fallback_t fallbacks[HALYARD_GPU_TEAMS][HALYARD_CHANNELS];

static void run_collective(void *argument)
{
    const halyard_fallback_request_t *request = argument;
    const halyard_fallback_t what = request->what;
    hy_team_t *team = hy_team_at_gpu_index(what.gpu_index);
    char call[HY_CALLER_BYTES];

    hy_name_caller(&request->caller, call);
    if (!team)
        hy_fatal(call, "the team was destroyed meanwhile; let the GPU finish with it first");
    hy_cpu_access_for_kernels(call);
    hy_fallback_handler(call, hy_team_duplicate(call, team, what.channel), &what);

    /* This publishes the results to the kernel or stream that waits for the flag. */
    atomic_store_explicit(hy_shared32(&hy_gpu.state.queue->done[what.gpu_index][what.channel]), 1,
                          memory_order_release);
}

void hy_fallback_submit(const char *call, const halyard_fallback_request_t *request)
{
    fallback_t *fallback = &fallbacks[request->what.gpu_index][request->what.channel];

    if (!fallback->worker)
        fallback->worker = hy_worker_spawn(call, run_collective, &fallback->request);
    fallback->request = *request;
    hy_worker_wake(call, fallback->worker);
}

bool hy_fallback_progress(void)
{
    return false;
}

bool hy_fallback_has_outstanding(void)
{
    return false;
}

void hy_fallback_stop(const char *call)
{
    for (int gpu_index = 0; gpu_index < HALYARD_GPU_TEAMS; gpu_index++) {
        for (int channel = 0; channel < HALYARD_CHANNELS; channel++) {
            if (fallbacks[gpu_index][channel].worker)
                hy_worker_join(call, fallbacks[gpu_index][channel].worker);
            fallbacks[gpu_index][channel].worker = NULL;
        }
    }
}
