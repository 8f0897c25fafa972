/*
 * Launches, flushes and stops the service kernel. An instance is one launch, which serves one set
 * of queues. Only the active instance has outstanding commands. Except where noted, one thread at a
 * time may call these functions.
 */
#ifndef HY_TRANSPORTS_CUDA_SERVICE_INSTANCE_H
#define HY_TRANSPORTS_CUDA_SERVICE_INSTANCE_H

#include "cuda/driver.h"
#include "cuda/service_queue.h"

/* Launches the service kernel on `stream`. The context is current. */
typedef CUresult hy_service_launch_t(CUstream stream, const hy_service_task_t *task);

/* `pinned` is a zeroed set of queues for each instance. The caller has entered the context. */
bool hy_service_start(hy_service_launch_t *launch, hy_service_queues_t *pinned, hy_reason_t *why);
void hy_service_stop(const char *call, bool context_lives);

/* Sets whether the kernel may be launched; at first it may not. Any thread may call this. */
void hy_service_allow(bool is_allowed);

/*
 * Called once for each operation: whether to try the service kernel. It is launched here if that is
 * likely to save time. `since_last` is the time since the previous operation, in nanoseconds.
 */
bool hy_service_is_worth_trying(size_t bytes, uint64_t since_last);

/* Waits until all accepted commands are complete. Any thread may call these two. */
CUresult hy_service_flush(void);
bool hy_service_is_flushed(void);

/* ---- For service.c, which posts the commands ---- */

typedef struct {
    hy_service_queues_t *queues;
    CUstream stream;
    _Atomic uint64_t accepted[HY_SERVICE_QUEUES];
    uint64_t cached_completed[HY_SERVICE_QUEUES]; /* Saves a load of the status. */
} hy_service_instance_t;

/* The instance to which commands are posted, or NULL. */
extern HY_HIDDEN hy_service_instance_t *hy_service_active;

/*
 * Activates a successor that has started. If no instance is active, launches one and waits briefly.
 * Returns whether one is active.
 */
bool hy_service_await_active(void);

/* Stops posting to the active instance and flushes it. Returns false if its commands failed. */
bool hy_service_deactivate(void);

/*
 * Called after commands were confirmed. If the instance `is_expiring`, this may launch its
 * successor.
 */
void hy_service_note_commands(size_t accepted, size_t withdrawn, bool is_expiring);

/* One iteration of a spin on an instance. It returns an error if the kernel has failed. */
CUresult hy_service_spin(const hy_service_instance_t *instance, unsigned *spins);

static inline uint64_t hy_service_status(const hy_service_instance_t *instance, size_t queue)
{
    return atomic_load_explicit(hy_shared64(&instance->queues->status[queue].word),
                                memory_order_acquire);
}

static inline hy_service_state_t hy_service_state(const hy_service_instance_t *instance,
                                                  size_t queue)
{
    return (hy_service_state_t)(hy_service_status(instance, queue) % HY_SERVICE_STATES);
}

static inline uint64_t hy_service_completed(const hy_service_instance_t *instance, size_t queue)
{
    return hy_service_status(instance, queue) / HY_SERVICE_STATES;
}

static inline uint64_t hy_service_accepted(const hy_service_instance_t *instance, size_t queue)
{
    return atomic_load_explicit(&instance->accepted[queue], memory_order_relaxed);
}

static inline bool hy_service_is_open(hy_service_state_t state)
{
    return state == HY_SERVICE_OPEN || state == HY_SERVICE_EXPIRING;
}

#endif
