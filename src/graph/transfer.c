#include "graph/transfer.h"

#include "graph/kinds.h"
#include "rma/check.h"
#include "rma/route.h"
#include "ucx/net.h"

#include <string.h>

/* Between two slices of a long copy, other vertices get their turn. */
#define LARGEST_SLICE (8 * HY_MIB)

/* Tickets complete in order, so a slow PE holds up only those that share its lane. */
enum { LANE_BITS = 4, LANES = 1 << LANE_BITS };

typedef struct {
    hy_completion_t completion;
    hy_queue_t vertices;
    const char *call; /* Of the latest. */
} lane_t;

static lane_t lanes[LANES];
static unsigned busy_lanes, unsent_lanes;
static hy_queue_t unfenced = STAILQ_HEAD_INITIALIZER(unfenced);

bool hy_local_is_on_gpu(const void *local)
{
    const hy_segment_t *statics = &hy_segments[HY_SEGMENT_STATIC];
    hy_sym_offset_t location;

    if (hy_is_in_heap(SHMEMX_SPACE_HOST, local) ||
        hy_segment_holds(statics, hy_segment_offset(statics, local), 0))
        return false;
    return hy_segment_find(local, &location) ? hy_sym_offset_is_on_gpu(location)
                                             : hy_gpu_owns(local);
}

void hy_local_read(const char *call, void *on_host, const void *local, size_t bytes)
{
    if (bytes > 0 && hy_local_is_on_gpu(local))
        hy_gpu_download(call, on_host, local, bytes);
    else if (bytes > 0)
        memcpy(on_host, local, bytes);
}

void hy_local_write(const char *call, void *local, const void *on_host, size_t bytes)
{
    if (bytes > 0 && hy_local_is_on_gpu(local))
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

static void submit(const char *call, const hy_request_t *request)
{
    if (request->operation != HY_ATOMIC && hy_local_is_on_gpu(request->local))
        hy_gpu_route_from_gpu(call, request);
    else
        hy_route(call, request);
}

static void submit_far(hy_vertex_t *vertex, hy_request_t *slice)
{
    const unsigned index = (unsigned)hy_hash((uint64_t)slice->pe, LANE_BITS);
    lane_t *lane = &lanes[index];

    lane->call = hy_vertex_call(vertex);
    slice->completion = &lane->completion;
    slice->is_nonblocking = true;
    submit(lane->call, slice);
    vertex->ticket = atomic_load_explicit(&lane->completion.issued, memory_order_acquire);
    if (!(busy_lanes & 1U << index))
        STAILQ_INIT(&lane->vertices);
    STAILQ_INSERT_TAIL(&lane->vertices, vertex, in_queue);
    busy_lanes |= 1U << index;
    unsent_lanes |= 1U << index;
}

int hy_transfer_start(hy_vertex_t *vertex, hy_request_t *request)
{
    const size_t rest = request->bytes - vertex->moved;

    if (HY_UNLIKELY(request->bytes > LARGEST_SLICE)) {
        request->location.offset += vertex->moved;
        request->local = (char *)request->local + vertex->moved;
        request->bytes = hy_min(rest, LARGEST_SLICE);
        request->has_signal &= request->bytes == rest;
    }
    vertex->moved += request->bytes;
    vertex->graph->moving++;
    vertex->graph->effort += request->bytes / HY_BYTES_LIKE_A_STEP;
    if (hy_node_rank(request->pe) < 0) {
        submit_far(vertex, request);
    } else {
        submit(hy_vertex_call(vertex), request);
        STAILQ_INSERT_TAIL(&unfenced, vertex, in_queue);
    }
    return SHMEMX_PENDING;
}

/* A small transfer's vertex goes on while it is in the cache. A large one lets others go first. */
static void resume_first(hy_queue_t *queue)
{
    hy_vertex_t *vertex = hy_queue_take(queue);

    vertex->graph->moving--;
    if (vertex->moved <= HY_BYTES_LIKE_A_STEP)
        STAILQ_INSERT_HEAD(&vertex->graph->ready, vertex, in_queue);
    else
        hy_vertex_make_ready(vertex);
}

void hy_transfers_flush(void)
{
    for (; unsent_lanes; unsent_lanes &= unsent_lanes - 1) {
        lane_t *lane = &lanes[__builtin_ctz(unsent_lanes)];

        hy_net_push(lane->call, &lane->completion);
    }
    if (!STAILQ_EMPTY(&unfenced))
        atomic_thread_fence(memory_order_seq_cst);
    while (!STAILQ_EMPTY(&unfenced))
        resume_first(&unfenced);
}

void hy_transfers_poll(void)
{
    for (unsigned rest = busy_lanes; rest; rest &= rest - 1) {
        const int index = __builtin_ctz(rest);
        hy_queue_t *vertices = &lanes[index].vertices;
        const uint64_t completed =
            atomic_load_explicit(&lanes[index].completion.completed, memory_order_acquire);

        while (!STAILQ_EMPTY(vertices) && STAILQ_FIRST(vertices)->ticket <= completed)
            resume_first(vertices);
        if (STAILQ_EMPTY(vertices))
            busy_lanes &= ~(1U << index);
    }
}
