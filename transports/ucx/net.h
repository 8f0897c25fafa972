/* The transport between nodes. A build without UCX supplies it in absent.c. */
#ifndef HY_TRANSPORTS_UCX_NET_H
#define HY_TRANSPORTS_UCX_NET_H

#include "boot/boot.h"
#include "diag/deadlock.h"
#include "diag/stall.h"
#include "transport.h"

enum { HY_ANY_PE = -1 };

/* Collective. From then on this PE serves the others, whatever its program does. */
void hy_net_start(const char *call, const hy_boot_t *boot);

/* To finalize, every PE drains, then all pass a barrier, and then every PE stops. */
void hy_net_drain(const char *call);
void hy_net_stop(const char *call);

/* For a process that exits without finalizing. No thread of Halyard's uses UCX afterwards. */
void hy_net_abandon(const char *call);

/*
 * A blocking put returns once its source may be reused, and a blocking get or fetching AMO returns
 * with its result. Everything else is outstanding until the request's completion has counted it.
 */
void hy_net_submit(const char *call, const hy_request_t *request);

/* Orders earlier requests before later ones to the same PE. It does not wait; a later one may. */
void hy_net_fence(const char *call, hy_completion_t *completion);

/*
 * Sends the completion's operations that are held back for coalescing, and starts a flush of its
 * RMA puts. It does not wait.
 */
void hy_net_push(const char *call, hy_completion_t *completion);

/* Waits for the requests so far to `pe`, which may be HY_ANY_PE. */
void hy_net_complete(const char *call, hy_completion_t *completion, int pe);

/* Waits for the requests so far of all shared completions, which may be destroyed meanwhile. */
void hy_net_complete_shared(const char *call);

/*
 * Tells the deadlock detector what this PE has sent, and requests any missing acks without waiting
 * for them. Returns false if the network's lock is taken.
 */
bool hy_net_try_sample_traffic(const char *call, hy_traffic_t *traffic);

/*
 * Asks every other host whether it is stalled. If all are, sets `has_waiter` if any of them has a
 * waiter, and otherwise leaves it as it is.
 */
bool hy_net_are_other_hosts_stalled(const char *call, bool *has_waiter);

/* ---- GPU memory ---- */

typedef struct {
    /* These bracket each use of UCX. `leave` is called only if `enter` returned true. */
    bool (*enter)(void);
    void (*leave)(const char *call);

    void *sample; /* Any word of the GPU heap. */
} hy_net_gpu_t;

/* Lets UCX access GPU memory if it can and should, and returns whether. NULL disables that. */
bool hy_net_enable_gpu(const char *call, const hy_net_gpu_t *gpu);

/* Submits a put or a get whose local side is GPU memory, unless UCX cannot do that itself. */
bool hy_net_try_from_gpu(const char *call, const hy_request_t *request);

/* ---- Tagged send and receive, for collectives ---- */

/*
 * Between two PEs, messages with the same tag arrive in order. A receiver's `bytes` may be more
 * than the sender's.
 */
typedef struct {
    int pe;
    bool is_incoming;
    void *data;
    size_t bytes;
} hy_tagged_message_t;

/*
 * Returns once the incoming messages have arrived and the buffers of the outgoing ones may be
 * reused. In the first step of a collective, the wait is recorded as one for the other members to
 * call it, and not as one for the network.
 */
void hy_net_sendrecv(const char *call, const hy_wait_group_t *wait_group, bool is_first_step,
                     const hy_tagged_message_t *messages, int count);

#endif
