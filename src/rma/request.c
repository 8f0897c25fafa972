#include "rma/request.h"

#include "diag/wait_record.h"
#include "memory/local.h"
#include "rma/staging.h"
#include "shm/copy.h"

#include <stdlib.h>

/* On a GPU, moving a gap of up to this size takes less time than a copy of its own for a block. */
#define LARGEST_DENSE_STEP (4 * HY_KIB)
#define DENSE_BYTES_AT_ONCE HY_MIB

static void wait_on(const char *call, hy_endpoint_t *endpoint, hy_via_t via, int pe)
{
    if (hy_transports[via] && !(endpoint && hy_completion_is_idle(&endpoint->completions[via])))
        hy_transports[via]->wait(call, endpoint ? &endpoint->completions[via] : NULL, pe);
}

void hy_endpoint_wait_in_node(const char *call, hy_endpoint_t *endpoint)
{
    if (endpoint)
        hy_staging_wait(call, endpoint);
    else if (hy_what_lingers() & HY_REQUESTS_LINGER)
        hy_staging_wait_for_all(call, false);
    wait_on(call, endpoint, HY_VIA_RPC, HY_ANY_PE);
    wait_on(call, endpoint, HY_VIA_CUDA, HY_ANY_PE);
}

void hy_endpoint_wait(const char *call, hy_endpoint_t *endpoint, int pe)
{
    if (hy_what_lingers() & HY_COPIES_LINGER)
        hy_endpoint_wait_in_node(call, endpoint);
    wait_on(call, endpoint, HY_VIA_NETWORK, pe);
}

/* A PE of this node may be reached by several transports, so there a fence waits for completion. */
void hy_endpoint_fence(const char *call, hy_endpoint_t *endpoint)
{
    hy_completion_t *network = &endpoint->completions[HY_VIA_NETWORK];

    if (hy_what_lingers() & HY_COPIES_LINGER)
        hy_endpoint_wait_in_node(call, endpoint);
    if (!hy_completion_is_idle(network))
        hy_transports[HY_VIA_NETWORK]->fence(call, network);
}

void hy_endpoint_flush(const char *call, hy_endpoint_t *endpoint)
{
    for (hy_via_t via = 0; via < HY_TRANSPORTS; via++)
        if (hy_transports[via] && hy_transports[via]->flush &&
            !hy_completion_is_idle(&endpoint->completions[via]))
            hy_transports[via]->flush(call, &endpoint->completions[via]);
}

static void submit_via(const char *call, hy_endpoint_t *endpoint, hy_via_t via,
                       hy_request_t *request)
{
    request->completion = &endpoint->completions[via];
    for (hy_wait_t wait = {0}; HY_UNLIKELY(!hy_transports[via]->submit(call, request));)
        if (hy_wait_step(&wait))
            hy_record_wait(&wait, HY_WAIT_TRAFFIC, call, "PE %d to take a request", request->pe);
}

/* The signal goes another way, so it leaves only when the data has arrived. */
static void submit_data_then_signal(const char *call, hy_endpoint_t *endpoint, hy_via_t via,
                                    hy_request_t *request)
{
    const hy_request_t signal = hy_signal_request(request);

    request->has_signal = false;
    submit_via(call, endpoint, via, request);
    wait_on(call, endpoint, via, request->pe);
    atomic_thread_fence(memory_order_seq_cst);
    *request = signal;
    submit_via(call, endpoint, hy_transport_for(request, endpoint->exec_context), request);
}

void hy_submit(const char *call, hy_endpoint_t *endpoint, hy_request_t *request)
{
    const hy_exec_context_t exec_context = endpoint->exec_context;
    hy_via_t via = hy_transport_for(request, exec_context);

    /* That transport asks the driver itself, in more detail. */
    if (via != HY_VIA_CUDA && HY_UNLIKELY(!hy_is_plain_local(request->local)) && request->local) {
        request->is_local_on_gpu = hy_is_gpu_memory(request->local);
        via = hy_transport_for(request, exec_context);
    }

    /* A blocking request follows earlier copies, which may have the same word or operand. */
    if (!request->is_nonblocking && via != HY_VIA_CUDA &&
        (via == HY_VIA_RPC || request->is_local_on_gpu))
        wait_on(call, endpoint, HY_VIA_CUDA, HY_ANY_PE);
    if (HY_UNLIKELY(request->is_local_on_gpu || (via == HY_VIA_RPC && hy_staging_backend)) &&
        !hy_transport_takes_local(call, via, request, exec_context)) {
        hy_staging_submit(call, endpoint, request);
        request->completion = &endpoint->staged;
    } else if (request->has_signal && !hy_transport_carries_signal(via, request, exec_context)) {
        submit_data_then_signal(call, endpoint, via, request);
    } else {
        submit_via(call, endpoint, via, request);
    }
}

/* Does a strided get as a few large gets that read the gaps too. */
static void get_densely(const char *call, hy_endpoint_t *endpoint, const hy_request_t *first,
                        halyard_strides_t strides)
{
    const size_t all = strides.count, most = DENSE_BYTES_AT_ONCE / strides.source_step;
    const bool is_dest_on_gpu = hy_is_gpu_memory(first->local);
    char *dense = hy_allocate(call, hy_min(all, most), strides.source_step);

    for (size_t done = 0; done < all; done += most) {
        char *dest = (char *)first->local + done * strides.dest_step;
        hy_request_t piece = *first;

        strides.count = hy_min(all - done, most);
        piece.location.offset += done * strides.source_step;
        piece.bytes = halyard_span(&strides, strides.source_step);
        piece.local = dense;
        hy_submit(call, endpoint, &piece);
        if (is_dest_on_gpu)
            hy_staging_backend->upload_strided(call, dest, dense, &strides);
        else
            for (size_t i = 0; i < strides.count; i++)
                hy_copy(dest + i * strides.dest_step, dense + i * strides.source_step,
                        strides.block);
    }
    free(dense);
}

/* Each copy to or from a GPU takes microseconds, so short blocks go together where they can. */
static bool try_blocks_together(const char *call, hy_endpoint_t *endpoint,
                                const hy_request_t *first, const halyard_strides_t *strides)
{
    const bool is_local_on_gpu = hy_is_gpu_memory(first->local);
    const hy_via_t via = hy_transport_for(first, HY_EXEC_BACKGROUND);

    if (strides->block > LARGEST_DENSE_STEP || strides->dest_step > HY_GIB ||
        !(is_local_on_gpu || hy_sym_offset_is_on_gpu(first->location)))
        return false;
    wait_on(call, endpoint, HY_VIA_CUDA, HY_ANY_PE);
    if (first->operation == HY_GET && strides->source_step <= LARGEST_DENSE_STEP)
        get_densely(call, endpoint, first, *strides);
    else if (first->operation == HY_PUT && via == HY_VIA_CUDA_SERVER && !is_local_on_gpu)
        hy_staging_backend->upload_strided(call, hy_peer_address(first->location, first->pe),
                                           first->local, strides);
    else
        return false;
    return true;
}

void hy_submit_strided(const char *call, hy_endpoint_t *endpoint, const hy_request_t *first,
                       const halyard_strides_t *strides)
{
    const bool is_put = first->operation == HY_PUT;
    const bool overlaps_blocks = !is_put || hy_is_gpu_memory(first->local);

    if (try_blocks_together(call, endpoint, first, strides))
        return;
    for (size_t i = 0; i < strides->count; i++) {
        hy_request_t block = *first;

        block.location.offset += i * (is_put ? strides->dest_step : strides->source_step);
        block.local =
            (char *)block.local + i * (is_put ? strides->source_step : strides->dest_step);
        block.is_nonblocking = overlaps_blocks;
        hy_submit(call, endpoint, &block);
    }
    if (overlaps_blocks)
        hy_endpoint_wait(call, endpoint, first->pe);
}
