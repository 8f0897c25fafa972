/* A collective waits for other PEs, so each lane that hands one over has a thread to do it. */
#include "attachment.h"

#include "util/thread.h"
#include "util/wait.h"

#include <errno.h>
#include <sched.h>
#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>

#define STAND_IN "a collective of a kernel or a stream"

/* The next one often follows soon, and waking a thread takes longer than a small collective. */
enum { SPIN_NS = 200000 };

typedef struct {
    pthread_t thread;
    sem_t bell;
    halyard_signed_handover_t handover;
    bool is_dismissed;
} stand_in_t;

hy_stand_in_t *hy_stand_in;

static stand_in_t *stand_ins[HALYARD_TEAM_SLOTS][HALYARD_LANES];

static void await_bell(sem_t *bell)
{
    const uint64_t deadline = hy_nanoseconds() + SPIN_NS;

    while (sem_trywait(bell) != 0) {
        if (hy_nanoseconds() > deadline) {
            hy_check_system(STAND_IN, "wait for work", TEMP_FAILURE_RETRY(sem_wait(bell)));
            return;
        }
        (void)sched_yield();
    }
}

static void *serve(void *argument)
{
    stand_in_t *self = argument;
    char call[HY_CALLER_BYTES];

    hy_cpu_access_for_kernels(STAND_IN);
    for (await_bell(&self->bell); !self->is_dismissed; await_bell(&self->bell)) {
        const halyard_handover_t what = self->handover.what;
        hy_team_t *team = hy_team_in_slot(what.slot);

        hy_name_caller(&self->handover.caller, call);
        if (!team)
            hy_fatal(call, "the team was destroyed meanwhile; let the GPU finish with it first");
        hy_stand_in(call, hy_team_twin(call, team, what.lane), &what);
        atomic_store_explicit((_Atomic uint32_t *)&hy_gpu.state.ring->done[what.slot][what.lane], 1,
                              memory_order_release);
    }
    return NULL;
}

static void ring_bell(const char *call, stand_in_t *stand_in)
{
    hy_check_system(call, "wake a thread", sem_post(&stand_in->bell));
}

void hy_stand_ins_take(const halyard_signed_handover_t *handover)
{
    stand_in_t **place = &stand_ins[handover->what.slot][handover->what.lane];

    if (!*place) {
        *place = hy_allocate(STAND_IN, 1, sizeof **place);
        hy_check_system(STAND_IN, "make a semaphore", sem_init(&(*place)->bell, 0, 0));
        (*place)->thread = hy_thread_start(STAND_IN, serve, *place);
    }
    (*place)->handover = *handover;
    ring_bell(STAND_IN, *place);
}

static void dismiss(const char *call, stand_in_t *stand_in)
{
    stand_in->is_dismissed = true;
    ring_bell(call, stand_in);
    hy_thread_join(call, stand_in->thread);
    hy_check_system(call, "destroy a semaphore", sem_destroy(&stand_in->bell));
    free(stand_in);
}

void hy_stand_ins_stop(const char *call)
{
    for (int slot = 0; slot < HALYARD_TEAM_SLOTS; slot++) {
        for (int lane = 0; lane < HALYARD_LANES; lane++) {
            if (stand_ins[slot][lane])
                dismiss(call, stand_ins[slot][lane]);
            stand_ins[slot][lane] = NULL;
        }
    }
}
