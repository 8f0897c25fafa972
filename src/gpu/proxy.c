/* The proxy turns kernels' orders into the CPU's non-blocking calls, on a context of its own. */
#include "gpu/attachment.h"

#include "diag/wait_record.h"
#include "gpu/queue_reader.h"
#include "rma/access.h"
#include "ucx/net.h"
#include "util/thread.h"

#define PROXY "the proxy for kernels and streams"

static hy_order_reader_t reader;
static shmem_ctx_t context;
static hy_completion_t *completion;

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

static uint64_t begin(const halyard_order_t *order, char *data)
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
    return atomic_load_explicit(&completion->issued, memory_order_relaxed);
}

static void push(void)
{
    if (hy_job.spans_nodes)
        hy_net_push(PROXY, completion);
}

bool hy_proxy_work(void)
{
    const bool has_begun = hy_orders_begin(&reader, begin, push);
    const bool has_completed = hy_orders_complete(
        &reader, atomic_load_explicit(&completion->completed, memory_order_acquire));

    return hy_orders_free(&reader) || has_begun || has_completed;
}

bool hy_proxy_is_waiting(void)
{
    return reader.completed < reader.begun;
}

/* A finished kernel's order may lie beyond a half-written one, so only the GPU knows the end. */
static void complete_for_kernels(const char *call)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    _Atomic uint64_t *completed = hy_shared64(&reader.ring->completed.position);
    uint64_t reserved;

    hy_lock(call, &lock);
    if (atomic_exchange_explicit(hy_shared64(&reader.ring->news.position), 0, memory_order_acq_rel))
        hy_staging_download(call, &hy_gpu.orders_seen, &hy_gpu.state.ledger->reserved,
                            sizeof hy_gpu.orders_seen);
    reserved = hy_gpu.orders_seen;
    hy_unlock(call, &lock);
    for (hy_wait_t wait = {0}; atomic_load_explicit(completed, memory_order_acquire) < reserved;)
        if (hy_wait_step(&wait))
            hy_memo_wait(&wait, HY_MEMO_TRAFFIC, call, "the calls of kernels to complete");
}

void hy_proxy_start(const char *call)
{
    reader.ring = hy_gpu.state.ring;
    reader.begun = reader.completed = reader.freed = 0;
    context = hy_context_create(call, &hy_world, SHMEM_CTX_PRIVATE);
    hy_check_system(call, "make the proxy's context", context == SHMEM_CTX_INVALID ? -1 : 0);
    completion = &hy_context_of(call, context)->completion;
    hy_complete_for_kernels = hy_job.spans_nodes ? complete_for_kernels : NULL;
}

void hy_proxy_stop(const char *call)
{
    hy_complete_for_kernels = NULL;
    hy_context_destroy(call, context);
}
