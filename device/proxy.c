/*
 * The proxy turns kernels' orders into the CPU's non-blocking calls, on a context of its own. Three
 * cursors follow each other round the ring; orders.h says what they mean.
 */
#include "attachment.h"

#include "core/access.h"
#include "ucx/net.h"
#include "util/memos.h"
#include "util/thread.h"

#define PROXY "the proxy for kernels and streams"

/* Waiting threads hear of progress after at most so many orders. */
enum { ORDERS_IN_A_ROUND = 256, ORDERS_FETCHED_AHEAD = 8 };

/* What is remembered of an order that has been begun. */
typedef struct {
    uint64_t ticket;
    uint8_t units;
    bool has_answer;
} stub_t;

static halyard_ring_t *ring;
static shmem_ctx_t context;
static hy_completion_t *completion;
static stub_t stubs[HALYARD_RING_POSITIONS];
static uint64_t begun, completed, freed;

static _Atomic uint64_t *shared(uint64_t *word)
{
    return (_Atomic uint64_t *)word;
}

static bool is_posted(uint64_t position)
{
    return atomic_load_explicit(shared(&halyard_order_at(ring, position)->stamp),
                                memory_order_acquire) == position + 1;
}

static stub_t *stub_at(uint64_t position)
{
    return &stubs[position % HALYARD_RING_POSITIONS];
}

static void transfer(const halyard_order_t *order, char *data)
{
    char *symmetric = (char *)order->address;

    if (order->signal) {
        hy_put_signal_nbi(
            PROXY, context, symmetric, data, order->block, (uint64_t *)order->signal, order->value,
            order->atomic == HALYARD_ATOMIC_SET ? SHMEM_SIGNAL_SET : SHMEM_SIGNAL_ADD, order->pe);
        return;
    }
    for (uint32_t i = 0; i < order->count; i++, data += order->block, symmetric += order->step) {
        if (order->kind == HALYARD_ORDER_PUT)
            hy_put_nbi(PROXY, context, symmetric, data, order->block, order->pe);
        else
            hy_get_nbi(PROXY, context, data, symmetric, order->block, order->pe);
    }
}

static void begin(const halyard_order_t *order, char *data)
{
    switch (order->kind) {
    case HALYARD_ORDER_PUT:
    case HALYARD_ORDER_GET:
        transfer(order, order->local ? (char *)order->local : data + order->skew);
        break;
    case HALYARD_ORDER_PUT_WORD:
        hy_put_element(PROXY, context, (void *)order->address, &order->value, order->block,
                       order->pe);
        break;
    case HALYARD_ORDER_UPDATE:
    case HALYARD_ORDER_FETCH:
        hy_atomic_nbi(PROXY, context, order->atomic, (void *)order->address, order->block,
                      &order->value, &order->compare,
                      order->kind == HALYARD_ORDER_FETCH ? data : NULL, order->pe);
        break;
    case HALYARD_ORDER_FENCE:
        hy_fence(PROXY, context);
        break;
    default:
        hy_stand_ins_take(PROXY, (const halyard_signed_handover_t *)data);
    }
}

/* Returns whether the cursor has moved. */
static bool publish(halyard_cursor_t *cursor, uint64_t *known, uint64_t position)
{
    if (position == *known)
        return false;
    atomic_store_explicit(shared(&cursor->position), *known = position, memory_order_release);
    return true;
}

static bool begin_orders(void)
{
    uint64_t position = begun;

    for (int i = 0; i < ORDERS_IN_A_ROUND && is_posted(position); i++) {
        const halyard_order_t *order = halyard_order_at(ring, position);
        const bool reads = order->kind == HALYARD_ORDER_GET || order->kind == HALYARD_ORDER_FETCH;

        __builtin_prefetch(halyard_order_at(ring, position + ORDERS_FETCHED_AHEAD));
        /* Orders for this node take effect in order, also on processors that reorder stores. */
        atomic_thread_fence(memory_order_release);
        begin(order, halyard_data_at(ring, position));
        *stub_at(position) =
            (stub_t){atomic_load_explicit(&completion->issued, memory_order_relaxed), order->units,
                     reads && !order->local};
        position += order->units;
    }
    if (position != begun && hy_job.spans_nodes && !is_posted(position))
        hy_net_push(PROXY, completion);
    return publish(&ring->begun, &begun, position);
}

static bool complete_orders(void)
{
    const uint64_t ticket = atomic_load_explicit(&completion->completed, memory_order_acquire);
    uint64_t position = completed;

    while (position < begun && stub_at(position)->ticket <= ticket)
        position += stub_at(position)->units;
    return publish(&ring->completed, &completed, position);
}

static bool free_orders(void)
{
    uint64_t position = freed;

    while (position < completed && !(stub_at(position)->has_answer && is_posted(position)))
        position += stub_at(position)->units;
    return publish(&ring->freed, &freed, position);
}

bool hy_proxy_work(void)
{
    const bool has_begun = begin_orders(), has_completed = complete_orders();

    return free_orders() || has_begun || has_completed;
}

bool hy_proxy_is_waiting(void)
{
    return completed < begun;
}

/* A finished kernel's order may lie beyond a half-written one, so only the GPU knows the end. */
static void complete_for_kernels(const char *call)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    uint64_t reserved;

    hy_lock(call, &lock);
    if (atomic_exchange_explicit(shared(&ring->news.position), 0, memory_order_acq_rel))
        hy_staging_download(call, &hy_gpu.orders_seen, &hy_gpu.state.ledger->reserved,
                            sizeof hy_gpu.orders_seen);
    reserved = hy_gpu.orders_seen;
    hy_unlock(call, &lock);
    for (hy_wait_t wait = {0};
         atomic_load_explicit(shared(&ring->completed.position), memory_order_acquire) < reserved;)
        if (hy_wait_step(&wait))
            hy_memo_wait(&wait, HY_MEMO_TRAFFIC, call, "the calls of kernels to complete");
}

void hy_proxy_start(const char *call)
{
    ring = hy_gpu.state.ring;
    begun = completed = freed = 0;
    context = hy_context_create(call, &hy_world, 0);
    hy_check_system(call, "make the proxy's context", context == SHMEM_CTX_INVALID ? -1 : 0);
    completion = &hy_context_of(call, context)->completion;
    hy_complete_for_kernels = hy_job.spans_nodes ? complete_for_kernels : NULL;
}

void hy_proxy_stop(const char *call)
{
    hy_complete_for_kernels = NULL;
    hy_context_destroy(call, context);
}
