#include "gpu/proxy.h"

#include "cuda/staging.h"
#include "diag/wait_record.h"
#include "gpu/fallback.h"
#include "gpu/queue_reader.h"
#include "gpu/state.h"
#include "rma/access.h"
#include "ucx/net.h"
#include "util/thread.h"

#define PROXY "the proxy for kernels and streams"

static hy_queue_reader_t reader;
static shmem_ctx_t context;
static hy_completion_t *completion;

static void transfer(const halyard_descriptor_t *descriptor, char *data)
{
    char *symmetric = (char *)descriptor->address;

    if (descriptor->signal) {
        hy_put_signal_nbi(PROXY, context, symmetric, data, descriptor->block,
                          (uint64_t *)descriptor->signal, descriptor->value,
                          descriptor->atomic == HALYARD_ATOMIC_SET ? SHMEM_SIGNAL_SET
                                                                   : SHMEM_SIGNAL_ADD,
                          descriptor->pe);
        return;
    }
    for (uint32_t i = 0; i < descriptor->count;
         i++, data += descriptor->block, symmetric += descriptor->step) {
        if (descriptor->kind == HALYARD_DESCRIPTOR_PUT)
            hy_put_nbi(PROXY, context, symmetric, data, descriptor->block, descriptor->pe);
        else
            hy_get_nbi(PROXY, context, data, symmetric, descriptor->block, descriptor->pe);
    }
}

static uint64_t issue(const halyard_descriptor_t *descriptor, char *data)
{
    switch (descriptor->kind) {
    case HALYARD_DESCRIPTOR_PUT:
    case HALYARD_DESCRIPTOR_GET:
        transfer(descriptor,
                 descriptor->local ? (char *)descriptor->local : data + descriptor->skew);
        break;
    case HALYARD_DESCRIPTOR_PUT_WORD:
        hy_put_element(PROXY, context, (void *)descriptor->address, &descriptor->value,
                       descriptor->block, descriptor->pe);
        break;
    case HALYARD_DESCRIPTOR_UPDATE:
    case HALYARD_DESCRIPTOR_FETCH:
        hy_atomic_nbi(PROXY, context, descriptor->atomic, (void *)descriptor->address,
                      descriptor->block, &descriptor->value, &descriptor->compare,
                      descriptor->kind == HALYARD_DESCRIPTOR_FETCH ? data : NULL, descriptor->pe);
        break;
    case HALYARD_DESCRIPTOR_FENCE:
        hy_fence(PROXY, context);
        break;
    default:
        hy_fallback_submit(PROXY, (const halyard_fallback_request_t *)data);
    }
    return atomic_load_explicit(&completion->issued, memory_order_relaxed);
}

static void push(void)
{
    if (hy_job.spans_nodes)
        hy_net_push(PROXY, completion);
}

bool hy_proxy_progress(void)
{
    const bool has_issued = hy_queue_issue(&reader, issue, push);
    const bool has_completed = hy_queue_complete(
        &reader, atomic_load_explicit(&completion->completed, memory_order_acquire));

    return hy_queue_release(&reader) || has_issued || has_completed;
}

bool hy_proxy_has_outstanding(void)
{
    return reader.completed < reader.issued;
}

/*
 * Lets a CPU's quiet or barrier wait for the descriptors that kernels have left outstanding. A
 * finished kernel's descriptor may lie beyond one that is still being written, so the end has to be
 * read from the GPU's `reserved` index. The dirty flag says when that may have moved.
 */
static void complete_for_kernels(const char *call)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    _Atomic uint64_t *completed = hy_shared64(&reader.queue->completed.position);
    uint64_t reserved;

    hy_lock(call, &lock);
    if (atomic_exchange_explicit(hy_shared64(&reader.queue->dirty.position), 0,
                                 memory_order_acq_rel))
        hy_staging_download(call, &hy_gpu.reserved_seen, &hy_gpu.state.device_state->reserved,
                            sizeof hy_gpu.reserved_seen);
    reserved = hy_gpu.reserved_seen;
    hy_unlock(call, &lock);
    for (hy_wait_t wait = {0}; atomic_load_explicit(completed, memory_order_acquire) < reserved;)
        if (hy_wait_step(&wait))
            hy_record_wait(&wait, HY_WAIT_TRAFFIC, call, "the calls of kernels to complete");
}

void hy_proxy_start(const char *call)
{
    reader.queue = hy_gpu.state.queue;
    reader.issued = reader.completed = reader.tail = 0;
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
