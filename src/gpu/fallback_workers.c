/* A collective waits for other PEs, so each lane that hands one over has a thread to do it. */
#include "gpu/attachment.h"

#include "util/worker.h"

typedef struct {
    hy_worker_t *worker;
    halyard_signed_handover_t handover;
} stand_in_t;

hy_stand_in_t *hy_stand_in;

static stand_in_t stand_ins[HALYARD_TEAM_SLOTS][HALYARD_LANES];

static void stand_in_for(void *argument)
{
    const halyard_signed_handover_t *handover = argument;
    const halyard_handover_t what = handover->what;
    hy_team_t *team = hy_team_in_slot(what.slot);
    char call[HY_CALLER_BYTES];

    hy_name_caller(&handover->caller, call);
    if (!team)
        hy_fatal(call, "the team was destroyed meanwhile; let the GPU finish with it first");
    hy_cpu_access_for_kernels(call);
    hy_stand_in(call, hy_team_twin(call, team, what.lane), &what);
    atomic_store_explicit(hy_shared32(&hy_gpu.state.ring->done[what.slot][what.lane]), 1,
                          memory_order_release);
}

void hy_stand_ins_take(const char *call, const halyard_signed_handover_t *handover)
{
    stand_in_t *stand_in = &stand_ins[handover->what.slot][handover->what.lane];

    if (!stand_in->worker)
        stand_in->worker = hy_worker_hire(call, stand_in_for, &stand_in->handover);
    stand_in->handover = *handover;
    hy_worker_ring(call, stand_in->worker);
}

void hy_stand_ins_stop(const char *call)
{
    for (int slot = 0; slot < HALYARD_TEAM_SLOTS; slot++) {
        for (int lane = 0; lane < HALYARD_LANES; lane++) {
            if (stand_ins[slot][lane].worker)
                hy_worker_dismiss(call, stand_ins[slot][lane].worker);
            stand_ins[slot][lane].worker = NULL;
        }
    }
}
