/* A collective waits for other PEs, so each lane that hands one over has a thread to do it. */
#include "gpu/attachment.h"

#include "util/worker.h"

typedef struct {
    hy_worker_t *worker;
    halyard_fallback_request_t handover;
} stand_in_t;

hy_fallback_handler_t *hy_fallback_handler;

static stand_in_t stand_ins[HALYARD_GPU_TEAMS][HALYARD_CHANNELS];

static void stand_in_for(void *argument)
{
    const halyard_fallback_request_t *handover = argument;
    const halyard_fallback_t what = handover->what;
    hy_team_t *team = hy_team_at_gpu_index(what.gpu_index);
    char call[HY_CALLER_BYTES];

    hy_name_caller(&handover->caller, call);
    if (!team)
        hy_fatal(call, "the team was destroyed meanwhile; let the GPU finish with it first");
    hy_cpu_access_for_kernels(call);
    hy_fallback_handler(call, hy_team_duplicate(call, team, what.channel), &what);
    atomic_store_explicit(hy_shared32(&hy_gpu.state.queue->done[what.gpu_index][what.channel]), 1,
                          memory_order_release);
}

void hy_fallback_workers_submit(const char *call, const halyard_fallback_request_t *handover)
{
    stand_in_t *stand_in = &stand_ins[handover->what.gpu_index][handover->what.channel];

    if (!stand_in->worker)
        stand_in->worker = hy_worker_spawn(call, stand_in_for, &stand_in->handover);
    stand_in->handover = *handover;
    hy_worker_wake(call, stand_in->worker);
}

void hy_fallback_workers_stop(const char *call)
{
    for (int gpu_index = 0; gpu_index < HALYARD_GPU_TEAMS; gpu_index++) {
        for (int channel = 0; channel < HALYARD_CHANNELS; channel++) {
            if (stand_ins[gpu_index][channel].worker)
                hy_worker_join(call, stand_ins[gpu_index][channel].worker);
            stand_ins[gpu_index][channel].worker = NULL;
        }
    }
}
