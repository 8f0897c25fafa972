#include "rma/staged.h"

#include "rma/transports.h"
#include "util/error.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_REQUESTS = 4096 };

/* With this many requests in flight to one PE, the newest waits so that others can join it. */
enum { IN_FLIGHT_BEFORE_MERGING = 4 };

/* An endpoint submits about this much before the others have their turn. */
#define BYTES_IN_A_TURN HY_MIB

typedef enum { REQUESTS, SMALL_BUFFERS, LARGE_BUFFERS, POOLS } pool_id_t;
_Static_assert(HY_COUNT(((hy_endpoint_t *)NULL)->held) == POOLS, "an endpoint counts each pool");

typedef struct {
    void **items;
    unsigned free;
} pool_t;

static const hy_staging_backend_t *backend;
static pool_t pools[POOLS];
static hy_staged_t *requests;
static TAILQ_HEAD(, hy_endpoint) active = TAILQ_HEAD_INITIALIZER(active);
static atomic_bool has_any;
static uint64_t latest_number, copies_started, copies_done;

/* ---- Pools ---- */

static void fill_pool(const char *call, pool_id_t id, void *first, unsigned count, size_t bytes)
{
    pools[id] = (pool_t){hy_allocate(call, count, sizeof(void *)), count};
    for (unsigned i = 0; i < count; i++)
        pools[id].items[count - 1 - i] = (char *)first + i * bytes;
}

void hy_staged_open(const char *call, const hy_staging_backend_t *its_backend,
                    hy_staging_buffers_t *buffers)
{
    backend = its_backend;
    copies_started = copies_done = 0;
    requests = hy_allocate(call, MOST_REQUESTS, sizeof *requests);
    fill_pool(call, REQUESTS, requests, MOST_REQUESTS, sizeof *requests);
    fill_pool(call, SMALL_BUFFERS, buffers->small, HY_SMALL_BUFFERS, HY_SMALL_BUFFER_BYTES);
    fill_pool(call, LARGE_BUFFERS, buffers->large, HY_LARGE_BUFFERS, HY_LARGE_BUFFER_BYTES);
}

void hy_staged_close(void)
{
    for (pool_t *pool = pools; pool < pools + POOLS; pool++) {
        free(pool->items);
        *pool = (pool_t){0};
    }
    free(requests);
    requests = NULL;
}

/*
 * An endpoint gets more only while it holds less than is free, so one that is stalled leaves some
 * for the others. `spare` must be left as well.
 */
static bool may_take(const hy_endpoint_t *endpoint, pool_id_t id, unsigned spare)
{
    return endpoint->held[id] + spare < pools[id].free;
}

static void *take(hy_endpoint_t *endpoint, pool_id_t id)
{
    endpoint->held[id]++;
    return pools[id].items[--pools[id].free];
}

static void give_back(hy_endpoint_t *endpoint, pool_id_t id, void *item)
{
    endpoint->held[id]--;
    pools[id].items[pools[id].free++] = item;
}

static pool_id_t pool_for(size_t bytes)
{
    return bytes <= HY_SMALL_BUFFER_BYTES ? SMALL_BUFFERS : LARGE_BUFFERS;
}

/* ---- Queueing ---- */

static bool is_transfer(const hy_staged_t *staged)
{
    return staged->request.bytes > 0 && staged->request.operation != HY_ATOMIC && !staged->owner;
}

static bool has_same_signal(const hy_request_t *a, const hy_request_t *b)
{
    return a->has_signal && b->has_signal && a->atomic == b->atomic &&
           a->signal.region == b->signal.region && a->signal.offset == b->signal.offset;
}

static bool is_continued_by(const hy_request_t *a, const hy_request_t *b)
{
    return (char *)a->local + a->bytes == b->local && a->location.region == b->location.region &&
           a->location.offset + a->bytes == b->location.offset &&
           a->is_local_on_gpu == b->is_local_on_gpu;
}

/*
 * No fence lies between the two, so they need not be told apart at the target. Two signals become
 * one, after the data of both, and adjacent data becomes one transfer. Returns whether nothing is
 * left of `next`.
 */
static bool merge(hy_staged_t *last, hy_staged_t *next)
{
    hy_request_t *a = &last->request, *b = &next->request;

    if (!is_transfer(last) || !is_transfer(next) || a->operation != b->operation ||
        a->pe != b->pe || last->via != next->via ||
        last->before_signal + a->bytes + b->bytes > HY_LARGE_BUFFER_BYTES ||
        (a->has_signal && !has_same_signal(a, b)))
        return false;

    /* Within the node, kernels rely on the word to say that the signal is set too. */
    if (last->done && last->via != HY_VIA_NETWORK)
        return false;
    if (a->has_signal && a->atomic == HALYARD_ATOMIC_ADD)
        b->operand += a->operand;
    if (last->done || next->done || last->needs_buffer != next->needs_buffer ||
        !is_continued_by(a, b)) {
        next->before_signal = a->has_signal ? last->before_signal + a->bytes : 0;
        a->has_signal = false;
        return false;
    }

    const hy_request_t start = *a;
    *a = *b;
    a->location = start.location;
    a->local = start.local;
    a->bytes += start.bytes;
    return true;
}

static void activate(hy_endpoint_t *endpoint)
{
    for (int step = 0; step < HY_STAGING_STEPS; step++)
        STAILQ_INIT(&endpoint->queues[step]);
    TAILQ_INSERT_TAIL(&active, endpoint, in_active);
    atomic_store_explicit(&has_any, true, memory_order_release);
}

/* The spare requests are for pieces, without which no request could make room. */
bool hy_staged_append(hy_endpoint_t *endpoint, const hy_staged_t *staged)
{
    if (!may_take(endpoint, REQUESTS, 2 * HY_LARGE_BUFFERS))
        return false;
    if (endpoint->held[REQUESTS] == 0)
        activate(endpoint);

    hy_staged_t *next = take(endpoint, REQUESTS);
    *next = *staged;
    if (endpoint->newest && merge(endpoint->newest, next)) {
        give_back(endpoint, REQUESTS, next);
        return true;
    }
    next->number = ++latest_number;
    endpoint->newest = next;
    STAILQ_INSERT_TAIL(&endpoint->queues[HY_TO_START], next, in_queue);
    atomic_store_explicit(&endpoint->staged.issued, next->number, memory_order_release);
    return true;
}

static bool is_placeholder(const hy_staged_t *staged)
{
    return staged->via == HY_VIA_NETWORK && staged->request.bytes == 0;
}

/* One empty request stands for all that are submitted before it has started. */
bool hy_staged_try_inline(const char *call, hy_endpoint_t *endpoint, hy_request_t *request)
{
    const bool is_active = endpoint->held[REQUESTS] > 0;
    const hy_staged_t *first = is_active ? STAILQ_FIRST(&endpoint->queues[HY_TO_START]) : NULL;

    if ((is_active && !STAILQ_EMPTY(&endpoint->queues[HY_TO_SUBMIT])) ||
        (first ? first != endpoint->newest || !is_placeholder(first)
               : !hy_staged_append(endpoint, &(hy_staged_t){.via = HY_VIA_NETWORK})))
        return false;
    request->is_inline = request->is_nonblocking = true;
    request->completion = &endpoint->completions[HY_VIA_NETWORK];
    return hy_transports[HY_VIA_NETWORK]->submit(call, request);
}

bool hy_staged_has_any(void)
{
    return atomic_load_explicit(&has_any, memory_order_acquire);
}

uint64_t hy_staged_latest(void)
{
    return latest_number;
}

bool hy_staged_has_any_until(uint64_t number, bool of_proxy)
{
    for (const hy_endpoint_t *endpoint = TAILQ_FIRST(&active); endpoint;
         endpoint = TAILQ_NEXT(endpoint, in_active)) {
        if (of_proxy ? endpoint->exec_context != HY_EXEC_PROXY : !endpoint->staged.is_shared)
            continue;
        for (int step = 0; step < HY_STAGING_STEPS; step++) {
            const hy_staged_t *first = STAILQ_FIRST(&endpoint->queues[step]);

            if (first && first->number <= number)
                return true;
        }
    }
    return false;
}

/* ---- The steps. Each tries the first request of its queue, and returns whether that moves on. */

static void pass_on(hy_endpoint_t *endpoint, hy_staging_step_t step, hy_staged_t *staged)
{
    STAILQ_REMOVE_HEAD(&endpoint->queues[step], in_queue);
    STAILQ_INSERT_TAIL(&endpoint->queues[step + 1], staged, in_queue);
}

static void announce(hy_staged_t *staged)
{
    hy_staged_announce(staged->done);
    staged->done = NULL;
}

/* Returns the number to await. */
static uint64_t start_copy(const char *call, const hy_staged_t *staged, bool is_upload)
{
    if (staged->owner)
        return HY_COPY_BY_OWNER;
    if (staged->is_operand_on_gpu)
        return copies_started = backend->enqueue(call, is_upload, staged->buffer, staged->operand,
                                                 staged->bytes);
    memcpy(is_upload ? staged->operand : staged->buffer,
           is_upload ? staged->buffer : staged->operand, staged->bytes);
    return 0;
}

/* Puts the first piece of a request before the rest of it, and returns that piece. */
static hy_staged_t *split(hy_endpoint_t *endpoint, hy_staged_t *rest)
{
    hy_staged_t *piece = take(endpoint, REQUESTS);

    *piece = *rest;
    piece->request.bytes = HY_LARGE_BUFFER_BYTES;
    piece->request.has_signal = false;
    piece->done = NULL;
    piece->is_piece = true;
    hy_request_advance(&rest->request, HY_LARGE_BUFFER_BYTES);
    rest->before_signal += HY_LARGE_BUFFER_BYTES;
    STAILQ_INSERT_HEAD(&endpoint->queues[HY_TO_START], piece, in_queue);
    return piece;
}

static bool waits_for_merge(const hy_endpoint_t *endpoint, const hy_staged_t *staged)
{
    return staged == endpoint->newest && staged->needs_buffer && is_transfer(staged) &&
           !staged->done && staged->request.bytes < HY_LARGE_BUFFER_BYTES &&
           staged->request.pe == endpoint->latest_pe &&
           hy_min(endpoint->run, endpoint->in_flight) >= IN_FLIGHT_BEFORE_MERGING;
}

/* A transport within the node may copy while it submits, so it too gets pieces. */
static bool start(const char *call, hy_endpoint_t *endpoint, hy_staged_t *staged)
{
    const bool is_split = staged->request.bytes > HY_LARGE_BUFFER_BYTES &&
                          (staged->needs_buffer || staged->via != HY_VIA_NETWORK);
    const pool_id_t pool = pool_for(staged->request.bytes);

    if (waits_for_merge(endpoint, staged) ||
        (staged->needs_buffer && !may_take(endpoint, pool, 0)) ||
        (is_split && (pools[REQUESTS].free == 0 || endpoint->in_flight >= HY_SMALL_BUFFERS)))
        return false;
    if (is_split)
        staged = split(endpoint, staged);
    if (staged == endpoint->newest)
        endpoint->newest = NULL;

    hy_request_t *request = &staged->request;
    if (staged->needs_buffer) {
        staged->operand = request->local;
        staged->bytes = request->bytes;
        staged->is_operand_on_gpu = request->is_local_on_gpu;
        request->local = staged->buffer = take(endpoint, pool);
        request->is_local_on_gpu = false;
        if (request->operation == HY_PUT)
            staged->awaited = start_copy(call, staged, false);
    }
    endpoint->in_flight++;
    endpoint->run = request->pe == endpoint->latest_pe ? endpoint->run + 1 : 1;
    endpoint->latest_pe = request->pe;
    pass_on(endpoint, HY_TO_START, staged);
    return true;
}

/*
 * A PE of this node may be reached by several transports, so there a fence waits for completion.
 * Staged requests never use the program's CUDA context.
 */
static bool try_fence(const char *call, hy_endpoint_t *endpoint)
{
    for (hy_via_t via = 0; via < HY_TRANSPORTS; via++) {
        if (via == HY_VIA_CUDA || hy_completion_is_idle(&endpoint->completions[via]))
            continue;
        if (!hy_transports[via]->fence)
            return false;
        hy_transports[via]->fence(call, &endpoint->completions[via]);
    }
    atomic_thread_fence(memory_order_release);
    return true;
}

static bool try_transport(const char *call, hy_endpoint_t *endpoint, hy_staged_t *staged)
{
    staged->request.completion = &endpoint->completions[staged->via];
    return hy_transports[staged->via]->submit(call, &staged->request);
}

/* Submits the data alone, and turns the request into the signal that follows it. */
static bool try_data_before_signal(const char *call, hy_endpoint_t *endpoint, hy_staged_t *staged)
{
    staged->request.has_signal = false;

    const bool is_taken = try_transport(call, endpoint, staged);
    staged->request.has_signal = true;
    if (!is_taken)
        return false;
    staged->request = hy_signal_request(&staged->request);

    const hy_via_t via = hy_transport_for(&staged->request, HY_EXEC_PROXY);
    staged->needs_fence = via != staged->via || hy_transports[via]->fence;
    staged->via = via;
    return true;
}

static bool submit(const char *call, hy_endpoint_t *endpoint, hy_staged_t *staged)
{
    const hy_request_t *request = &staged->request;

    if (staged->awaited > copies_done ||
        (staged->follows_all && hy_staged_has_any_until(staged->number - 1, true)))
        return false;

    /* Within the node, kernels rely on the word to say that a put is complete. */
    if (staged->buffer && request->operation == HY_PUT && staged->via == HY_VIA_NETWORK)
        announce(staged);
    if (request->has_signal &&
        (staged->before_signal > 0 ||
         !hy_transport_carries_signal(staged->via, request, HY_EXEC_PROXY)) &&
        !try_data_before_signal(call, endpoint, staged))
        return false;
    if (staged->needs_fence && !try_fence(call, endpoint))
        return false;
    staged->needs_fence = false;
    if (request->bytes > 0 && !try_transport(call, endpoint, staged))
        return false;
    staged->awaited = hy_completion_issued(&endpoint->completions[staged->via]);
    pass_on(endpoint, HY_TO_SUBMIT, staged);
    return true;
}

static bool complete(const char *call, hy_endpoint_t *endpoint, hy_staged_t *staged)
{
    const bool has_result = staged->buffer && staged->request.operation != HY_PUT &&
                            staged->request.local; /* A put may have become its signal. */

    if (!hy_completion_has_reached(&endpoint->completions[staged->via], staged->awaited))
        return false;
    staged->awaited = has_result ? start_copy(call, staged, true) : 0;
    pass_on(endpoint, HY_TO_COMPLETE, staged);
    return true;
}

/* Returns the number that is then complete, or 0 for a piece. */
static uint64_t retire(hy_endpoint_t *endpoint, hy_staged_t *staged)
{
    STAILQ_REMOVE_HEAD(&endpoint->queues[HY_TO_RETIRE], in_queue);
    if (staged->buffer)
        give_back(endpoint, pool_for(staged->bytes), staged->buffer);
    endpoint->in_flight--;
    announce(staged);
    give_back(endpoint, REQUESTS, staged);
    return staged->is_piece ? 0 : staged->number;
}

/* Returns the bits of the transports that it has used. */
static unsigned submit_some(const char *call, hy_endpoint_t *endpoint)
{
    unsigned used = 0;
    size_t bytes = 0;

    for (hy_staged_t *staged;
         bytes < BYTES_IN_A_TURN && (staged = STAILQ_FIRST(&endpoint->queues[HY_TO_SUBMIT])) &&
         submit(call, endpoint, staged);
         bytes += staged->request.bytes)
        used |= 1U << staged->via;
    return used;
}

/* The store to `completed` comes last, because a waiter may then destroy the endpoint. */
static bool advance(const char *call, hy_endpoint_t *endpoint)
{
    hy_staged_t *staged;
    uint64_t completed = 0;
    bool has_moved = false;

    while ((staged = STAILQ_FIRST(&endpoint->queues[HY_TO_START])) && start(call, endpoint, staged))
        has_moved = true;

    const unsigned used = submit_some(call, endpoint);
    for (hy_via_t via = 0; via < HY_TRANSPORTS; via++)
        if (used & 1U << via && hy_transports[via]->flush)
            hy_transports[via]->flush(call, &endpoint->completions[via]);
    while ((staged = STAILQ_FIRST(&endpoint->queues[HY_TO_COMPLETE])) &&
           complete(call, endpoint, staged))
        has_moved = true;
    for (;
         (staged = STAILQ_FIRST(&endpoint->queues[HY_TO_RETIRE])) && staged->awaited <= copies_done;
         has_moved = true)
        completed = hy_max(completed, retire(endpoint, staged));
    if (endpoint->held[REQUESTS] == 0)
        TAILQ_REMOVE(&active, endpoint, in_active);
    if (completed > 0)
        atomic_store_explicit(&endpoint->staged.completed, completed, memory_order_release);
    return has_moved || used != 0;
}

bool hy_staged_advance_all(const char *call)
{
    bool has_moved = false;

    if (copies_done < copies_started)
        copies_done = backend->poll(call);
    for (hy_endpoint_t *endpoint = TAILQ_FIRST(&active), *next; endpoint; endpoint = next) {
        next = TAILQ_NEXT(endpoint, in_active);
        has_moved |= advance(call, endpoint);
    }
    atomic_store_explicit(&has_any, !TAILQ_EMPTY(&active), memory_order_release);
    return has_moved;
}
