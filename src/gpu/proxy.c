#include "gpu/proxy.h"

#include "cuda/server.h"
#include "diag/wait_record.h"
#include "gpu/fallback.h"
#include "gpu/queue_reader.h"
#include "gpu/state.h"
#include "rma/check.h"
#include "rma/context.h"
#include "rma/staging.h"
#include "util/thread.h"

#include <stdlib.h>

#define PROXY "the proxy for kernels and streams"

_Static_assert(HALYARD_ENTRY_DONE == HALYARD_ENTRY_POSTED + 1, "staging raises the state by one");

static hy_queue_reader_t reader;
static hy_endpoint_t *endpoints; /* One for each slot, and one for HALYARD_ALL_CONTEXTS. */
static uint64_t blocks_taken;    /* Of the strided descriptor that is taken next. */

/* The lock guards where each slot's finished kernels' descriptors end, and the latest of those. */
static pthread_mutex_t ends_lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t ends[HALYARD_CONTEXT_SLOTS + 1];

static hy_endpoint_t *endpoint_of(const halyard_descriptor_t *descriptor)
{
    hy_endpoint_t *endpoint = &endpoints[descriptor->context];

    if (HY_UNLIKELY(endpoint->exec_context != HY_EXEC_PROXY))
        endpoint->exec_context = HY_EXEC_PROXY;
    return endpoint;
}

static bool finish_now(halyard_descriptor_t *descriptor)
{
    atomic_store_explicit(hy_entry_state(descriptor), HALYARD_ENTRY_DONE, memory_order_release);
    return true;
}

static hy_request_t request_for(const halyard_descriptor_t *descriptor, hy_operation_t operation,
                                size_t bytes, void *local)
{
    return (hy_request_t){
        .operation = operation,
        .pe = descriptor->pe,
        .location = hy_check_readable(PROXY, "address", (void *)descriptor->address, bytes),
        .bytes = bytes,
        .local = local,
        .operand = descriptor->value,
        .atomic = descriptor->atomic,
        .is_local_on_gpu = hy_is_on_gpu(local)};
}

/* The entry is done at once, unless the request uses it or a kernel may be waiting for it. */
static bool try_request(halyard_descriptor_t *descriptor, const hy_request_t *request)
{
    const bool holds_entry =
        descriptor->waits || !hy_gpu.state.has_unmapped_peers ||
        (uintptr_t)request->local - (uintptr_t)reader.queue < sizeof *reader.queue;

    return hy_staging_try_request(PROXY, endpoint_of(descriptor), request,
                                  holds_entry ? hy_entry_state(descriptor) : NULL) &&
           (holds_entry || finish_now(descriptor));
}

/* The blocks are done in order, so the last stands for all. */
static bool try_blocks(halyard_descriptor_t *descriptor, const hy_request_t *first)
{
    const size_t local_step = descriptor->local ? descriptor->local_step : descriptor->bytes;

    for (;; blocks_taken++) {
        hy_request_t block = *first;

        block.location.offset += blocks_taken * descriptor->step;
        block.local = (char *)block.local + blocks_taken * local_step;
        if (blocks_taken + 1 == descriptor->count) {
            if (!try_request(descriptor, &block))
                return false;
            blocks_taken = 0;
            return true;
        }
        if (!hy_staging_try_request(PROXY, endpoint_of(descriptor), &block, NULL))
            return false;
    }
}

static char *local_or(const halyard_descriptor_t *descriptor, char *data)
{
    return descriptor->local ? (char *)descriptor->local : data;
}

static bool try_transfer(halyard_descriptor_t *descriptor, hy_operation_t operation, char *data)
{
    hy_request_t request = request_for(descriptor, operation, descriptor->bytes,
                                       local_or(descriptor, data + descriptor->skew));

    if (descriptor->count > 1)
        return try_blocks(descriptor, &request);
    request.has_signal = descriptor->signal != 0;
    if (request.has_signal)
        request.signal =
            hy_check_symmetric(PROXY, "sig_addr", (void *)descriptor->signal, sizeof(uint64_t));
    return try_request(descriptor, &request);
}

static bool try_word(halyard_descriptor_t *descriptor, hy_operation_t operation, void *local)
{
    hy_request_t request = request_for(descriptor, operation, descriptor->size, local);

    request.compare = descriptor->compare;
    return try_request(descriptor, &request);
}

static bool handle(halyard_descriptor_t *descriptor, char *data)
{
    switch (descriptor->kind) {
    case HALYARD_DESCRIPTOR_PUT:
        return try_transfer(descriptor, HY_PUT, data);
    case HALYARD_DESCRIPTOR_GET:
        return try_transfer(descriptor, HY_GET, data);
    case HALYARD_DESCRIPTOR_GET_WORD:
        return try_word(descriptor, HY_GET, local_or(descriptor, data));
    case HALYARD_DESCRIPTOR_PUT_WORD:
        return try_word(descriptor, HY_PUT, &descriptor->value);
    case HALYARD_DESCRIPTOR_UPDATE:
        return try_word(descriptor, HY_ATOMIC, NULL);
    case HALYARD_DESCRIPTOR_FETCH:
        return try_word(descriptor, HY_ATOMIC, local_or(descriptor, data));
    case HALYARD_DESCRIPTOR_STORE:
        memcpy((void *)descriptor->address, &descriptor->value, descriptor->size);
        return finish_now(descriptor);
    case HALYARD_DESCRIPTOR_FENCE:
        return hy_staging_try_fence(PROXY, endpoint_of(descriptor)) && finish_now(descriptor);
    case HALYARD_DESCRIPTOR_FLUSH:
        return hy_staging_try_flush(PROXY, endpoint_of(descriptor),
                                    descriptor->context == HALYARD_ALL_CONTEXTS,
                                    hy_entry_state(descriptor));
    default:
        hy_fallback_submit(PROXY, (const halyard_fallback_request_t *)data);
        return finish_now(descriptor);
    }
}

bool hy_proxy_progress(void)
{
    const bool has_taken = hy_queue_take(&reader, handle);
    const bool has_advanced = hy_staging_progress(PROXY);

    return hy_queue_release(&reader) || has_taken || has_advanced;
}

/*
 * A finished kernel's descriptor may lie beyond one that is still being written, so the end has to
 * be read from the GPU's `reserved` index. The dirty flags say for which slots that may have moved.
 * They are cleared first, so that none that is set meanwhile is lost.
 */
static uint64_t find_end(const char *call, uint32_t slot)
{
    const bool is_all = slot == HALYARD_ALL_CONTEXTS;
    const size_t first = is_all ? 0 : slot, count = is_all ? HALYARD_CONTEXT_SLOTS : 1;
    uint8_t *dirty = reader.queue->dirty;

    hy_lock(call, &ends_lock);
    if (memchr(dirty + first, 1, count)) {
        for (size_t i = first; i < first + count; i++)
            if (atomic_load_explicit((_Atomic uint8_t *)&dirty[i], memory_order_relaxed) &&
                atomic_exchange_explicit((_Atomic uint8_t *)&dirty[i], 0, memory_order_acq_rel))
                ends[i] = UINT64_MAX;
        hy_cuda_server_download(call, &ends[HALYARD_ALL_CONTEXTS],
                                &hy_gpu.state.device_state->reserved, sizeof *ends);
        for (size_t i = first; i < first + count; i++)
            ends[i] = hy_min(ends[i], ends[HALYARD_ALL_CONTEXTS]);
    }

    const uint64_t end = ends[slot];
    hy_unlock(call, &ends_lock);
    return end;
}

static void complete_for_kernels(const char *call, shmem_ctx_t handle)
{
    const uint32_t slot =
        handle == SHMEM_CTX_INVALID ? HALYARD_ALL_CONTEXTS : halyard_context_slot(handle);
    const uint64_t end = find_end(call, slot);

    for (hy_wait_t wait = {0}; atomic_load_explicit(&reader.taken, memory_order_acquire) < end;)
        if (hy_wait_step(&wait))
            hy_record_wait(&wait, HY_WAIT_TRAFFIC, call, "the calls of kernels to complete");
    if (slot == HALYARD_ALL_CONTEXTS)
        hy_staging_wait_for_all(call, true);
    else
        hy_staging_wait(call, &endpoints[slot]);
}

void hy_proxy_start(const char *call)
{
    reader = (hy_queue_reader_t){.queue = hy_gpu.state.queue};
    endpoints = hy_allocate(call, HALYARD_CONTEXT_SLOTS + 1, sizeof *endpoints);
    memset(ends, 0, sizeof ends);
    hy_kernel_contexts.complete = hy_gpu.state.has_unmapped_peers ? complete_for_kernels : NULL;
}

void hy_proxy_stop(void)
{
    hy_kernel_contexts.complete = NULL;
    free(endpoints);
}
