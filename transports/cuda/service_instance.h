/*
 * The launches of the agent, as agent.c sees them. A launch serves one shift's mailbox, and only
 * the shift that is serving has orders under way.
 */
#ifndef HY_TRANSPORTS_CUDA_SERVICE_INSTANCE_H
#define HY_TRANSPORTS_CUDA_SERVICE_INSTANCE_H

#include "cuda/service.h"

typedef struct {
    hy_service_queues_t *mailbox;
    CUstream stream;
    _Atomic uint64_t taken[HY_SERVICE_QUEUES];
    uint64_t known_done[HY_SERVICE_QUEUES]; /* Spares the poster a look at a status. */
} hy_shift_t;

/* Or NULL. */
extern HY_HIDDEN hy_shift_t *hy_serving_shift;

/* Hands over to a successor that has arrived. If none serves, launches one and waits a little. */
bool hy_shifts_await_service(void);

/* Ends the turn of the one that is serving. False if its orders have failed. */
bool hy_shifts_relieve(void);

/* After orders were offered to it. If it `is_fading`, a successor may be launched. */
void hy_shifts_note_orders(size_t taken, size_t given_back, bool is_fading);

/* One step of a wait for a shift. */
CUresult hy_shift_bear_with(const hy_shift_t *shift, unsigned *spins);

static inline uint64_t hy_lane_status(const hy_shift_t *shift, size_t lane)
{
    return atomic_load_explicit(hy_shared64(&shift->mailbox->status[lane].word),
                                memory_order_acquire);
}

static inline hy_lane_state_t hy_lane_state(const hy_shift_t *shift, size_t lane)
{
    return (hy_lane_state_t)(hy_lane_status(shift, lane) % HY_LANE_STATES);
}

static inline uint64_t hy_lane_done(const hy_shift_t *shift, size_t lane)
{
    return hy_lane_status(shift, lane) / HY_LANE_STATES;
}

static inline uint64_t hy_lane_taken(const hy_shift_t *shift, size_t lane)
{
    return atomic_load_explicit(&shift->taken[lane], memory_order_relaxed);
}

static inline bool hy_lane_listens(hy_lane_state_t state)
{
    return state == HY_LANE_OPEN || state == HY_LANE_FADING;
}

#endif
