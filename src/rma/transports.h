/*
 * The table of transports, and the choice among them. The layers above start, stop and use
 * transports only through this folder.
 */
#ifndef HY_RMA_TRANSPORTS_H
#define HY_RMA_TRANSPORTS_H

#include "boot/boot.h"
#include "diag/deadlock.h"
#include "rma/endpoint.h"
#include "ucx/choices.h"
#include "util/error.h"

/* An entry is NULL while that transport has nothing to reach. */
extern HY_HIDDEN const hy_transport_t *hy_transports[HY_TRANSPORTS];

/* What can be outstanding after its call has returned. It is 0 on one node without GPUs. */
enum { HY_COPIES_LINGER = 1, HY_REQUESTS_LINGER = 2 };
extern HY_HIDDEN atomic_uint hy_lingering;

HY_INLINE unsigned hy_what_lingers(void)
{
    return atomic_load_explicit(&hy_lingering, memory_order_relaxed);
}

/* The transport that reaches the symmetric side of a request, leaving its signal aside. */
hy_via_t hy_transport_for(const hy_request_t *request, hy_exec_context_t exec_context);

/* Whether a request's signal can go with its data, which goes `via` that transport. */
bool hy_transport_carries_signal(hy_via_t via, const hy_request_t *request,
                                 hy_exec_context_t exec_context);

/* Whether the transport can access the local operand itself. If not, the request is staged. */
bool hy_transport_takes_local(const char *call, hy_via_t via, const hy_request_t *request,
                              hy_exec_context_t exec_context);

/* ---- Starting and stopping, in this order ---- */

/* Collective, in a job of several nodes. From then on this PE serves the other nodes. */
void hy_transports_connect(const char *call, const hy_boot_t *boot);

/* Takes a block of the host heap's internal part, which must be the same on all PEs of the node. */
void hy_transports_open(const char *call);

/* From then on a thread serves the node's requests for memory that the others cannot map. */
void hy_transports_serve_node(const char *call);

/* Gives the deadlock detector its view of the network. */
void hy_transports_describe(hy_deadlock_job_t *job);

/*
 * The first says how the network reaches a PE of another node, and returns whether that is far
 * slower than the hardware allows. The second looks for such a path among those in use.
 */
bool hy_transports_explain_network(const char *call, int pe, hy_reason_t *path);
bool hy_transports_have_slow_path(const char *call, hy_reason_t *why);

/* To finalize, every PE drains, then all pass a barrier, and then every PE disconnects. */
void hy_transports_drain(const char *call);
void hy_transports_disconnect(const char *call);
void hy_transports_close(const char *call);

/* For a process that exits without finalizing. */
void hy_transports_abandon(const char *call);

/* ---- GPU memory ---- */

/* Installs the two transports for the GPU memory that this PE maps. NULL removes them. */
void hy_transports_set_gpu(const hy_transport_t *for_program, const hy_transport_t *for_background);

/* Lets the network access GPU memory, if it can. NULL ends that. */
hy_gpu_network_choice_t hy_transports_share_gpu(const char *call, const hy_gpu_guard_t *gpu);

/* Call this when a region of GPU memory has been backed up to `bytes`, before any PE uses that. */
void hy_transports_register_gpu(const char *call, int region, size_t bytes);

/* Drops the keys of a region, for which no PE has a request outstanding. */
void hy_transports_forget_region(const char *call, int region);

#endif
