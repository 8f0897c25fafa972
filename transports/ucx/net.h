/* The transport between nodes. A build without UCX supplies it in absent.c. */
#ifndef HY_TRANSPORTS_UCX_NET_H
#define HY_TRANSPORTS_UCX_NET_H

#include "boot/boot.h"
#include "diag/deadlock.h"
#include "diag/stall.h"
#include "transport.h"
#include "ucx/choices.h"
#include "util/error.h"

extern HY_HIDDEN const hy_transport_t hy_net_transport;

/* Collective. From then on this PE serves the others, whatever its program does. */
void hy_net_start(const char *call, const hy_boot_t *boot);

/* To finalize, every PE drains, then all pass a barrier, and then every PE stops. */
void hy_net_drain(const char *call);
void hy_net_stop(const char *call);

/* For a process that exits without finalizing. No thread of Halyard's uses UCX afterwards. */
void hy_net_abandon(const char *call);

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

/*
 * Says how this PE reaches `pe`, to which it connects, and why. Returns whether that is far slower
 * than the hardware allows.
 */
bool hy_net_explain(const char *call, int pe, hy_reason_t *path);

/* The same for any slow connection that it has made so far. */
bool hy_net_has_slow_path(const char *call, hy_reason_t *why);

/* ---- GPU memory ---- */

/*
 * Lets UCX access GPU memory if it can and should. NULL disables that, once no PE has a request for
 * GPU memory outstanding.
 */
hy_gpu_network_choice_t hy_net_enable_gpu(const char *call, const hy_gpu_guard_t *gpu);

/* Call this when a region of GPU memory has been backed up to `bytes`, before any PE uses that. */
void hy_net_register_gpu(const char *call, int region, size_t bytes);

/* Only if this holds may the local side of a put or a get be GPU memory. It never waits for a PE.
 */
bool hy_net_takes_gpu_operand(const char *call, const hy_request_t *request);

/* Drops the registrations and rkeys of a region, for which no PE has a request outstanding. */
void hy_net_forget_region(const char *call, int region);

/* ---- Tagged send and receive, for collectives ---- */

/*
 * Between two PEs, messages with the same tag arrive in order. A receiver's `bytes` may be more
 * than the sender's.
 */
typedef struct {
    int pe;
    uint64_t tag;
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
