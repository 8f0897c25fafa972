/*
 * An endpoint is what one context has outstanding, on every transport and in staging. The proxy and
 * graphs have endpoints that belong to no context. It starts as zeros.
 */
#ifndef HY_RMA_ENDPOINT_H
#define HY_RMA_ENDPOINT_H

#include "transport.h"

typedef enum {
    HY_VIA_MAPPED,
    HY_VIA_RPC,
    HY_VIA_CUDA,        /* In the program's CUDA context. */
    HY_VIA_CUDA_SERVER, /* In the second one. */
    HY_VIA_NETWORK,
    HY_TRANSPORTS
} hy_via_t;

/*
 * On whose behalf an endpoint works. A stream may be waiting for the proxy or for background work
 * while the program waits for that stream, which blocks the program's CUDA context. So those two
 * reach GPU memory from a second CUDA context. A kernel that waits for the proxy may occupy every
 * SM, so the proxy also makes no copy within the GPU.
 */
typedef enum { HY_EXEC_PROGRAM, HY_EXEC_PROXY, HY_EXEC_BACKGROUND } hy_exec_context_t;

/* The steps of staging. A request waits in the queue of the one that it has to take next. */
typedef enum {
    HY_TO_START,
    HY_TO_SUBMIT,
    HY_TO_COMPLETE,
    HY_TO_RETIRE,
    HY_STAGING_STEPS
} hy_staging_step_t;

typedef struct hy_endpoint {
    hy_completion_t completions[HY_TRANSPORTS], staged;
    hy_exec_context_t exec_context;

    /* The lock of staging.c guards the rest. */
    STAILQ_HEAD(, hy_staged) queues[HY_STAGING_STEPS];
    struct hy_staged *newest; /* The last in HY_TO_START, or NULL. */
    TAILQ_ENTRY(hy_endpoint) in_active;
    unsigned held[3];   /* What it has taken from each of staging's pools. */
    unsigned in_flight; /* The requests that have been started. */
    unsigned run;       /* How many in a row were for `latest_pe`. */
    int latest_pe;
} hy_endpoint_t;

#endif
