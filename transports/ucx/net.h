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

/* Ending takes three steps: every PE drains, all meet, and every PE stops. */
void hy_net_drain(const char *call);
void hy_net_stop(const char *call);

/* For a process that exits without those: no thread of ours will use UCX again. */
void hy_net_abandon(const char *call);

/*
 * A blocking put returns once its source is free, and a blocking get or fetching atomic with its
 * result. All else is under way until the request's completion says otherwise.
 */
void hy_net_submit(const char *call, const hy_request_t *request);

/* Orders earlier requests before later ones to the same PE. It does not wait; a later one may. */
void hy_net_fence(const char *call, hy_completion_t *completion);

/* Sends what is being held back for company. */
void hy_net_push(const char *call, hy_completion_t *completion);

/* Waits for the requests so far to `pe`, which may be HY_ANY_PE. */
void hy_net_complete(const char *call, hy_completion_t *completion, int pe);

/* Waits for the requests so far of all shared completions, which may be destroyed meanwhile. */
void hy_net_complete_shared(const char *call);

/* Also asks for the receipts that are missing, without waiting. False if the network is in use. */
bool hy_net_try_sample_traffic(const char *call, hy_traffic_t *traffic);

/* Asks every other host. If they are all stalled, `has_waiter` gains whether any has a waiter. */
bool hy_net_are_other_hosts_stalled(const char *call, bool *has_waiter);

/* ---- GPU memory ---- */

typedef struct {
    /* Around each use of UCX. The second follows only if the first returned true. */
    bool (*enter)(void);
    void (*leave)(const char *call);

    void *sample; /* Any word of the GPU heap. */
} hy_net_gpu_t;

/* Lets UCX at GPU memory if it can and should take that, and returns whether. NULL undoes it. */
bool hy_net_enable_gpu(const char *call, const hy_net_gpu_t *gpu);

/* Submits a put or a get whose local side is GPU memory, unless UCX cannot do that itself. */
bool hy_net_try_from_gpu(const char *call, const hy_request_t *request);

/* ---- Mail, for collectives ---- */

/* Between two PEs, letters with one tag arrive in order. A receiver's `bytes` may be too many. */
typedef struct {
    int pe;
    bool is_incoming;
    void *data;
    size_t bytes;
} hy_tagged_message_t;

/*
 * Returns once the incoming letters are there, and the data of the others is free. `opens`: they
 * are a collective's first, so the wait is for the program and not for the network.
 */
void hy_net_sendrecv(const char *call, const hy_wait_group_t *wait_group, bool opens,
                     const hy_tagged_message_t *letters, int count);

#endif
