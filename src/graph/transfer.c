#include "graph/transfer.h"

#include "rma/check.h"
#include "rma/request.h"

#include <string.h>

/* Between two slices of a long copy, other vertices get their turn. */
#define MAX_SLICE_BYTES (8 * HY_MIB)

/*
 * Sequence numbers complete in order. PEs are hashed to buckets with separate numbers, so that a
 * slow PE delays only the PEs in its bucket.
 */
enum { BUCKET_BITS = 4, BUCKETS = 1 << BUCKET_BITS };

typedef struct {
    hy_endpoint_t endpoint;
    hy_queue_t vertices;
    const char *call; /* The call of the latest transfer, for error messages. */
} bucket_t;

static bucket_t buckets[BUCKETS];
static hy_endpoint_t intra_node = {.exec_context = HY_EXEC_BACKGROUND};
static unsigned busy_buckets, unsent_buckets;
static hy_queue_t unfenced = STAILQ_HEAD_INITIALIZER(unfenced);

void hy_local_read(const char *call, void *on_host, const void *local, size_t bytes)
{
    if (bytes > 0 && hy_is_gpu_memory(local))
        hy_gpu_download(call, on_host, local, bytes);
    else if (bytes > 0)
        memcpy(on_host, local, bytes);
}

void hy_local_write(const char *call, void *local, const void *on_host, size_t bytes)
{
    if (bytes > 0 && hy_is_gpu_memory(local))
        hy_gpu_upload(call, local, on_host, bytes);
    else if (bytes > 0)
        memcpy(local, on_host, bytes);
}

uint64_t hy_local_value(const char *call, const void *local, size_t bytes)
{
    uint64_t value = 0;

    hy_local_read(call, &value, local, hy_min(bytes, sizeof value));
    return value;
}

bool hy_graph_try_range(const hy_graph_t *graph, const char *name, uint64_t address, size_t bytes,
                        bool may_be_constant, hy_sym_offset_t *location, hy_reason_t *why)
{
    const size_t offset = address - (uintptr_t)graph->arena;

    if (hy_host_heap_holds((const void *)address, bytes, location))
        return true;
    if (offset < graph->blocks.size && bytes > graph->blocks.size - offset)
        return hy_fail(why,
                       "%s %p (%zu bytes) runs past the end of the graph's arena; check the number "
                       "of bytes",
                       name, (void *)address, bytes);
    return hy_try_range(name, (const void *)address, bytes, may_be_constant, location, why);
}

static void submit_inter_node(hy_vertex_t *vertex, hy_request_t *slice)
{
    const unsigned index = (unsigned)hy_hash((uint64_t)slice->pe, BUCKET_BITS);
    bucket_t *bucket = &buckets[index];

    bucket->call = hy_vertex_call(vertex);
    if (!(busy_buckets & 1U << index))
        STAILQ_INIT(&bucket->vertices);
    if (bucket->endpoint.exec_context != HY_EXEC_BACKGROUND)
        bucket->endpoint.exec_context = HY_EXEC_BACKGROUND;
    slice->is_nonblocking = true;
    hy_submit(bucket->call, &bucket->endpoint, slice);
    vertex->mark = hy_endpoint_mark(&bucket->endpoint, slice);
    STAILQ_INSERT_TAIL(&bucket->vertices, vertex, in_queue);
    busy_buckets |= 1U << index;
    unsent_buckets |= 1U << index;
}

int hy_transfer_start(hy_vertex_t *vertex, hy_request_t *request)
{
    const size_t rest = request->bytes - vertex->transferred;

    if (HY_UNLIKELY(request->bytes > MAX_SLICE_BYTES)) {
        request->location.offset += vertex->transferred;
        request->local = (char *)request->local + vertex->transferred;
        request->bytes = hy_min(rest, MAX_SLICE_BYTES);
        request->has_signal &= request->bytes == rest;
    }
    vertex->transferred += request->bytes;
    vertex->graph->transferring++;
    vertex->graph->steps_in_turn += request->bytes / HY_BYTES_PER_STEP;
    if (hy_node_rank(request->pe) < 0) {
        submit_inter_node(vertex, request);
    } else {
        hy_submit(hy_vertex_call(vertex), &intra_node, request);
        if (HY_UNLIKELY(request->is_local_on_gpu))
            hy_endpoint_wait_in_node(hy_vertex_call(vertex), &intra_node);
        STAILQ_INSERT_TAIL(&unfenced, vertex, in_queue);
    }
    return SHMEMX_PENDING;
}

/* A small transfer's vertex resumes first, while it is in the cache. A large one's resumes last. */
static void resume_first(hy_queue_t *queue)
{
    hy_vertex_t *vertex = hy_queue_take(queue);

    vertex->graph->transferring--;
    if (vertex->transferred <= HY_BYTES_PER_STEP)
        STAILQ_INSERT_HEAD(&vertex->graph->ready, vertex, in_queue);
    else
        hy_vertex_make_ready(vertex);
}

void hy_transfers_flush(void)
{
    for (; unsent_buckets; unsent_buckets &= unsent_buckets - 1) {
        bucket_t *bucket = &buckets[__builtin_ctz(unsent_buckets)];

        hy_endpoint_flush(bucket->call, &bucket->endpoint);
    }
    if (!STAILQ_EMPTY(&unfenced))
        atomic_thread_fence(memory_order_seq_cst);
    while (!STAILQ_EMPTY(&unfenced))
        resume_first(&unfenced);
}

void hy_transfers_poll(void)
{
    for (unsigned rest = busy_buckets; rest; rest &= rest - 1) {
        const int index = __builtin_ctz(rest);
        hy_queue_t *vertices = &buckets[index].vertices;

        while (!STAILQ_EMPTY(vertices) &&
               hy_endpoint_has_completed(&buckets[index].endpoint, STAILQ_FIRST(vertices)->mark))
            resume_first(vertices);
        if (STAILQ_EMPTY(vertices))
            busy_buckets &= ~(1U << index);
    }
}
