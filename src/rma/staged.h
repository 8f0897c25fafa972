/*
 * The steps that a staged request takes, and the pools that it draws on. Each endpoint's requests
 * take every step in order. Callers hold the lock of staging.c.
 */
#ifndef HY_RMA_STAGED_H
#define HY_RMA_STAGED_H

#include "rma/endpoint.h"
#include "staging_backend.h"

/* Requests are split into pieces of a large buffer. */
enum { HY_LARGE_BUFFERS = 16, HY_LARGE_BUFFER_BYTES = 512 * 1024 };
enum { HY_SMALL_BUFFERS = 64, HY_SMALL_BUFFER_BYTES = 16 * 1024 };

typedef struct {
    _Alignas(4096) char large[HY_LARGE_BUFFERS][HY_LARGE_BUFFER_BYTES];
    char small[HY_SMALL_BUFFERS][HY_SMALL_BUFFER_BYTES];
} hy_staging_buffers_t;

/* The number of a copy that the request's owner has yet to make. */
#define HY_COPY_BY_OWNER UINT64_MAX

typedef struct hy_staged {
    STAILQ_ENTRY(hy_staged) in_queue;
    hy_request_t request; /* With no bytes it does nothing, after the fence if it has one. */
    hy_via_t via;
    uint64_t number;        /* It only grows, over all endpoints. */
    _Atomic uint32_t *done; /* Unless NULL, it is raised once the local operand is the caller's. */
    const void *owner;      /* Unless NULL, this names the one caller that may make its copies. */
    bool needs_buffer;
    bool needs_fence;
    bool is_piece;        /* More of the request follows. */
    bool follows_all;     /* It waits for the earlier requests of all the proxy's endpoints. */
    size_t before_signal; /* The bytes of earlier requests that its signal has to follow. */

    /* Once it has a buffer, that is the request's `local`, and these are the operand. */
    char *buffer, *operand;
    size_t bytes;
    bool is_operand_on_gpu;

    uint64_t awaited; /* The number of its copy, or its sequence number on its transport. */
} hy_staged_t;

/* Raises a `done` word. The release passes the operand back to whoever acquires the word. */
HY_INLINE void hy_staged_announce(_Atomic uint32_t *done)
{
    if (done)
        atomic_store_explicit(done, atomic_load_explicit(done, memory_order_relaxed) + 1,
                              memory_order_release);
}

void hy_staged_open(const char *call, const hy_staging_backend_t *backend,
                    hy_staging_buffers_t *buffers);
void hy_staged_close(void);

/* Queues a copy of `staged`, or merges it with the one before. Returns false if it is full. */
bool hy_staged_append(hy_endpoint_t *endpoint, const hy_staged_t *staged);

/* Gives an inline request straight to the network, unless others have to go before it. */
bool hy_staged_try_inline(const char *call, hy_endpoint_t *endpoint, hy_request_t *request);

/* Takes all the steps that can be taken without waiting, and returns whether there were any. */
bool hy_staged_advance_all(const char *call);

/* It needs no lock. */
bool hy_staged_has_any(void);

/* The number of the latest request. */
uint64_t hy_staged_latest(void);

/* Whether the proxy's endpoints, or else the shared ones, have a request up to `number`. */
bool hy_staged_has_any_until(uint64_t number, bool of_proxy);

#endif
