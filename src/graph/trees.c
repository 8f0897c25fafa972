/*
 * Broadcast and reduce vertices use binomial trees. Small payloads travel eagerly in the messages.
 * Larger ones use a rendezvous: the owner sends the location and the receiver pulls the data. So no
 * PE writes a buffer whose owner has not started the vertex.
 */
#include "graph/trees.h"

#include "boot/job.h"
#include "coll/accumulator.h"
#include "graph/coll_task.h"
#include "graph/transfer.h"
#include "rma/check.h"

#include <stdlib.h>
#include <string.h>

#define MAX_CHUNK_BYTES (512 * HY_KIB)

enum { DEST, SOURCE, COUNT, ROOT };
enum { NO_OWNER = -1 };

static bool is_eager(const hy_coll_task_t *task)
{
    return task->own.bytes <= HY_GRAPH_EAGER_BYTES;
}

/*
 * Returns a message with this PE's data or its location. The message has NO_OWNER if peers cannot
 * reach the data.
 */
static hy_graph_message_t data_message(const hy_vertex_t *vertex, hy_topic_t topic,
                                       const void *data)
{
    const hy_coll_task_t *task = vertex->coll_task;
    hy_graph_message_t message = hy_coll_task_header(task, topic);

    message.owner = vertex->graph->me;
    if (is_eager(task))
        memcpy(message.data, task->eager_data, sizeof message.data);
    else if (!hy_region_find(data, &message.location) ||
             !hy_region_holds(&hy_regions[message.location.region], message.location.offset,
                              message.bytes))
        message.owner = NO_OWNER;
    return message;
}

static int take_arrays(hy_vertex_t *vertex, size_t bytes, bool has_source, hy_reason_t *why)
{
    const uint64_t *arguments = hy_vertex_arguments(vertex);
    hy_coll_task_t *task = vertex->coll_task;
    hy_sym_offset_t location;

    task->dest = (char *)arguments[DEST];
    task->source = (const char *)arguments[SOURCE];
    task->own.bytes = bytes;
    task->reduced_bytes = 0;
    if (bytes == 0)
        return 0;
    if (!hy_graph_try_range(vertex->graph, "dest", arguments[DEST], bytes, false, &location, why) ||
        (has_source && !(hy_try_local("source", task->source, why) &&
                         hy_try_overlap(task->dest, task->source, bytes, why))))
        return SHMEMX_ERROR_ARGUMENT;
    if (has_source && is_eager(task))
        hy_local_read(hy_vertex_call(vertex), task->eager_data, task->source, bytes);
    return 0;
}

static int copy_source_to_dest(hy_vertex_t *vertex)
{
    hy_coll_task_t *task = vertex->coll_task;
    hy_request_t request = {.operation = HY_PUT,
                            .pe = hy_job.pe,
                            .bytes = task->own.bytes,
                            .local = (void *)task->source};

    if (task->source == task->dest || hy_transfer_is_done(vertex, request.bytes))
        return 0;
    (void)hy_region_find(task->dest, &request.location);
    return hy_transfer_start(vertex, &request);
}

/* Gets `bytes` from `offset` of the data that a rendezvous message points to. */
static int fetch(hy_vertex_t *vertex, const hy_graph_message_t *message, size_t offset,
                 size_t bytes, void *local)
{
    hy_request_t request = {.operation = HY_GET,
                            .pe = hy_graph_job_pe(vertex->graph, message->owner),
                            .location = message->location,
                            .bytes = bytes,
                            .local = local};

    request.location.offset += offset;
    return hy_transfer_is_done(vertex, bytes) ? 0 : hy_transfer_start(vertex, &request);
}

/*
 * An owner whose launch has failed may reuse its buffer, but first sets the failure word on its
 * readers. So the reader checks that word after reading the data, and the fence keeps that order.
 */
static int validate_read(const hy_vertex_t *vertex, hy_reason_t *why)
{
    atomic_thread_fence(memory_order_acquire);
    return hy_control_channel_check_failure(vertex->graph, why);
}

/* ---- Down from the root ---- */

/* Returns the distance from the root. Clearing its highest bit gives the parent's. */
static int rank_in_tree(const hy_vertex_t *vertex)
{
    const hy_graph_t *graph = vertex->graph;

    return (graph->me + graph->size - (int)vertex->coll_task->own.root) % graph->size;
}

static bool has_child_in(const hy_vertex_t *vertex, int round)
{
    const int rank = rank_in_tree(vertex);

    return rank < 1 << round && rank + (1 << round) < vertex->graph->size;
}

static bool is_intra_node(const hy_graph_t *graph, int member)
{
    return hy_node_rank(hy_graph_job_pe(graph, member % graph->size)) >= 0;
}

/* Within a node, all members pull at the same time from the first that has the data. */
static bool child_uses_same_message(const hy_vertex_t *vertex, int round)
{
    const hy_graph_t *graph = vertex->graph;
    const int owner = hy_coll_task_message(vertex->coll_task, HY_TOPIC_BROADCAST, 0)->owner;

    return is_eager(vertex->coll_task) || owner == graph->me ||
           (owner != NO_OWNER && is_intra_node(graph, owner) &&
            is_intra_node(graph, graph->me + (1 << round)));
}

static int send_to_children(hy_vertex_t *vertex, bool same_message,
                            const hy_graph_message_t *message)
{
    for (int *round = &vertex->coll_task->round; *round < hy_control_channel_rounds(vertex->graph);
         ++*round)
        if (has_child_in(vertex, *round) &&
            child_uses_same_message(vertex, *round) == same_message &&
            hy_control_channel_send(vertex, *round, HY_RIGHTWARDS, message) != 0)
            return SHMEMX_PENDING;
    return 0;
}

static int receive_from_parent(hy_vertex_t *vertex, hy_reason_t *why)
{
    if (rank_in_tree(vertex) > 0)
        return hy_coll_task_receive(vertex, HY_TOPIC_BROADCAST, 0, why);
    *hy_coll_task_message(vertex->coll_task, HY_TOPIC_BROADCAST, 0) =
        data_message(vertex, HY_TOPIC_BROADCAST, vertex->coll_task->source);
    return 0;
}

static int forward_to_children(hy_vertex_t *vertex, hy_reason_t *why)
{
    hy_graph_message_t message = *hy_coll_task_message(vertex->coll_task, HY_TOPIC_BROADCAST, 0);

    (void)why;
    message.collective = vertex->coll_task->own.collective;
    return send_to_children(vertex, true, &message);
}

static int fill_dest(hy_vertex_t *vertex, hy_reason_t *why)
{
    hy_coll_task_t *task = vertex->coll_task;
    const hy_graph_message_t *message = hy_coll_task_message(task, HY_TOPIC_BROADCAST, 0);

    if (is_eager(task)) {
        hy_local_write(hy_vertex_call(vertex), task->dest, message->data, message->bytes);
        vertex->value = 0;
        memcpy(&vertex->value, message->data, hy_min(message->bytes, sizeof vertex->value));
        return 0;
    }

    const int code = rank_in_tree(vertex) == 0
                         ? copy_source_to_dest(vertex)
                         : fetch(vertex, message, 0, message->bytes, task->dest);
    if (code)
        return code;
    vertex->value = hy_local_value(hy_vertex_call(vertex), task->dest, message->bytes);
    return validate_read(vertex, why);
}

static int send_dest_to_children(hy_vertex_t *vertex, hy_reason_t *why)
{
    (void)why;
    if (is_eager(vertex->coll_task))
        return 0;

    const hy_graph_message_t message =
        data_message(vertex, HY_TOPIC_BROADCAST, vertex->coll_task->dest);
    return send_to_children(vertex, false, &message);
}

/* An ack covers its sender's whole subtree, whose members may have pulled from an ancestor. */
static int exchange_acks(hy_vertex_t *vertex, hy_reason_t *why)
{
    const hy_graph_message_t message = hy_coll_task_header(vertex->coll_task, HY_TOPIC_ACK);
    const int rank = rank_in_tree(vertex);
    int children = 0;

    (void)why;
    if (is_eager(vertex->coll_task))
        return 0;
    for (int round = 0; round < hy_control_channel_rounds(vertex->graph); round++)
        children += has_child_in(vertex, round);
    if (vertex->coll_task->acks < children)
        return hy_coll_task_suspend(vertex);
    return rank > 0
               ? hy_control_channel_send(vertex, (int)hy_log2((size_t)rank), HY_LEFTWARDS, &message)
               : 0;
}

#define BROADCAST_PHASES                                                                       \
    receive_from_parent, forward_to_children, fill_dest, send_dest_to_children, exchange_acks, \
        hy_coll_task_await_handshake

static int prepare_broadcast(hy_vertex_t *vertex, hy_reason_t *why)
{
    const uint64_t *arguments = hy_vertex_arguments(vertex);

    if (!hy_try_pe((int64_t)arguments[ROOT], vertex->graph->size, why))
        return SHMEMX_ERROR_ARGUMENT;
    vertex->coll_task->own.root = (uint32_t)arguments[ROOT];
    return take_arrays(vertex, arguments[COUNT], rank_in_tree(vertex) == 0, why);
}

int hy_step_broadcast(hy_vertex_t *vertex, hy_reason_t *why)
{
    static hy_step_t *const phases[] = {prepare_broadcast, hy_coll_task_send_handshake,
                                        BROADCAST_PHASES, NULL};

    return hy_coll_task_step(vertex, phases, why);
}

/* ---- Up to member 0, in the members' order ---- */

static int prepare_reduce(hy_vertex_t *vertex, hy_reason_t *why)
{
    const uint64_t *arguments = hy_vertex_arguments(vertex);
    const halyard_element_t element = vertex->coll_task->arithmetic.element;
    const size_t alignment = hy_element_alignment(element);

    if (!hy_try_aligned("dest", (const void *)arguments[DEST], alignment, why) ||
        !hy_try_aligned("source", (const void *)arguments[SOURCE], alignment, why))
        return SHMEMX_ERROR_ARGUMENT;
    return take_arrays(vertex, halyard_bytes(arguments[COUNT], halyard_element_size(element)), true,
                       why);
}

static void combine(const hy_coll_task_t *task, void *results, const void *left, const void *right,
                    size_t bytes)
{
    hy_combiner(task->arithmetic.reduction, task->arithmetic.element, bytes)(results, left, right,
                                                                             bytes);
}

static char *scratch_for(hy_vertex_t *vertex, size_t chunk)
{
    hy_coll_task_t *task = vertex->coll_task;

    if (task->chunk_bytes < chunk) {
        free(task->scratch);
        task->scratch = hy_allocate(hy_vertex_call(vertex), 2, chunk);
        task->chunk_bytes = chunk;
    }
    return task->scratch;
}

static void reduce_chunk(hy_vertex_t *vertex, const char *theirs, size_t bytes)
{
    const hy_coll_task_t *task = vertex->coll_task;
    const char *own = task->source + task->reduced_bytes;
    char *results = task->dest + task->reduced_bytes;

    if (hy_local_is_on_gpu(own) || hy_local_is_on_gpu(results)) {
        char *copy = scratch_for(vertex, bytes) + bytes;

        hy_local_read(hy_vertex_call(vertex), copy, own, bytes);
        combine(task, copy, copy, theirs, bytes);
        hy_local_write(hy_vertex_call(vertex), results, copy, bytes);
    } else {
        combine(task, results, own, theirs, bytes);
    }
    vertex->graph->steps_in_turn += bytes / HY_BYTES_PER_STEP;
}

static bool yield_if_turn_is_spent(hy_vertex_t *vertex)
{
    if (vertex->graph->steps_in_turn <= HY_STEPS_PER_TURN)
        return false;
    hy_vertex_make_ready(vertex);
    return true;
}

static int reduce_child(hy_vertex_t *vertex, const hy_graph_message_t *partial, hy_reason_t *why)
{
    hy_coll_task_t *task = vertex->coll_task;
    const int pe = hy_graph_job_pe(vertex->graph, partial->owner);

    if (is_eager(task)) {
        combine(task, task->eager_data, task->eager_data, partial->data, partial->bytes);
        return 0;
    }
    while (task->reduced_bytes < partial->bytes) {
        const size_t bytes = hy_min(partial->bytes - task->reduced_bytes, MAX_CHUNK_BYTES);

        if (yield_if_turn_is_spent(vertex))
            return SHMEMX_PENDING;
        if (hy_sym_offset_is_mapped(partial->location, pe))
            reduce_chunk(vertex, hy_peer_address(partial->location, pe) + task->reduced_bytes,
                         bytes);
        else if (fetch(vertex, partial, task->reduced_bytes, bytes, scratch_for(vertex, bytes)) ==
                 0)
            reduce_chunk(vertex, task->scratch, bytes);
        else
            return SHMEMX_PENDING;
        task->reduced_bytes += bytes;
    }
    task->reduced_bytes = 0;
    task->source = task->dest;
    return validate_read(vertex, why);
}

/*
 * Partial results that accumulate in float do not fit in dest. In that case each member leaves its
 * own terms there, the tree only signals that they are ready, and member 0 reads them all.
 */
static bool root_reads_all(const hy_vertex_t *vertex)
{
    const hy_coll_task_t *task = vertex->coll_task;

    return vertex->graph->size > 2 && task->own.bytes > 0 &&
           halyard_accumulates_in_float(task->arithmetic.reduction, task->arithmetic.element);
}

static hy_graph_message_t dest_message(const hy_vertex_t *vertex, int member)
{
    hy_graph_message_t message = hy_coll_task_header(vertex->coll_task, HY_TOPIC_ROUND);

    message.owner = member;
    (void)hy_region_find(vertex->coll_task->dest, &message.location);
    return message;
}

static int check_same_dest(const hy_vertex_t *vertex, const hy_graph_message_t *partial,
                           hy_reason_t *why)
{
    const hy_sym_offset_t own = dest_message(vertex, 0).location;

    if (partial->location.region == own.region && partial->location.offset == own.offset)
        return 0;
    hy_fail(why, "PE %d has another dest; pass the same symmetric array on all members",
            hy_graph_job_pe(vertex->graph, partial->owner));
    return SHMEMX_ERROR_ARGUMENT;
}

/* Returns the member's terms for the current chunk, or NULL while they are being fetched. */
static const char *read_terms(hy_vertex_t *vertex, int member, size_t bytes, char *scratch)
{
    const hy_coll_task_t *task = vertex->coll_task;
    const hy_graph_message_t partial = dest_message(vertex, member);
    const int pe = hy_graph_job_pe(vertex->graph, member);

    if (member == 0) {
        hy_local_read(hy_vertex_call(vertex), scratch, task->source + task->reduced_bytes, bytes);
        return scratch;
    }
    if (hy_sym_offset_is_mapped(partial.location, pe))
        return hy_peer_address(partial.location, pe) + task->reduced_bytes;
    return fetch(vertex, &partial, task->reduced_bytes, bytes, scratch) == 0 ? scratch : NULL;
}

static int accumulate_chunk(hy_vertex_t *vertex, size_t bytes)
{
    hy_coll_task_t *task = vertex->coll_task;
    const hy_accumulator_t accumulator =
        hy_accumulator(task->arithmetic.reduction, task->arithmetic.element, bytes);
    char *partials = scratch_for(vertex, 2 * bytes), *scratch = partials + 2 * bytes;

    for (int *member = &task->round; *member < vertex->graph->size; ++*member) {
        const char *terms =
            yield_if_turn_is_spent(vertex) ? NULL : read_terms(vertex, *member, bytes, scratch);

        if (!terms)
            return SHMEMX_PENDING;
        if (*member == 0)
            accumulator.widen(partials, terms, bytes);
        else
            accumulator.add_terms(partials, partials, terms, bytes);
        vertex->graph->steps_in_turn += bytes / HY_BYTES_PER_STEP;
    }
    task->round = 0;
    accumulator.round(scratch, partials, bytes);
    hy_local_write(hy_vertex_call(vertex), task->dest + task->reduced_bytes, scratch, bytes);
    if (is_eager(task))
        memcpy(task->eager_data, scratch, bytes);
    return 0;
}

static int accumulate_at_root(hy_vertex_t *vertex, hy_reason_t *why)
{
    hy_coll_task_t *task = vertex->coll_task;

    if (vertex->graph->me != 0 || !root_reads_all(vertex))
        return 0;
    while (task->reduced_bytes < task->own.bytes) {
        const size_t bytes = hy_min(task->own.bytes - task->reduced_bytes, MAX_CHUNK_BYTES);

        if (accumulate_chunk(vertex, bytes) != 0)
            return SHMEMX_PENDING;
        task->reduced_bytes += bytes;
    }
    task->source = task->dest;
    return validate_read(vertex, why);
}

static int reduce_children(hy_vertex_t *vertex, hy_reason_t *why)
{
    const hy_graph_t *graph = vertex->graph;

    for (int *round = &vertex->coll_task->round;
         !(graph->me >> *round & 1) && graph->me + (1 << *round) < graph->size; ++*round) {
        const hy_graph_message_t *partial =
            hy_coll_task_message(vertex->coll_task, HY_TOPIC_ROUND, *round);
        int code = hy_coll_task_receive(vertex, HY_TOPIC_ROUND, *round, why);

        if (code == 0)
            code = root_reads_all(vertex) ? check_same_dest(vertex, partial, why)
                                          : reduce_child(vertex, partial, why);
        if (code)
            return code;
    }
    return 0;
}

/* The result arrives only after the parent has read the partial result, so that needs no ack. */
static int send_to_parent(hy_vertex_t *vertex, hy_reason_t *why)
{
    hy_coll_task_t *task = vertex->coll_task;
    const unsigned me = (unsigned)vertex->graph->me;

    (void)why;
    if (me == 0)
        return 0;

    hy_graph_message_t message = data_message(vertex, HY_TOPIC_ROUND, task->source);
    if (message.owner == NO_OWNER || root_reads_all(vertex)) {
        if (copy_source_to_dest(vertex) != 0)
            return SHMEMX_PENDING;
        task->source = task->dest;
        message = dest_message(vertex, (int)me);
    }
    return hy_control_channel_send(vertex, __builtin_ctz(me), HY_LEFTWARDS, &message);
}

int hy_step_reduce(hy_vertex_t *vertex, hy_reason_t *why)
{
    static hy_step_t *const phases[] = {prepare_reduce,
                                        hy_coll_task_send_handshake,
                                        reduce_children,
                                        accumulate_at_root,
                                        send_to_parent,
                                        BROADCAST_PHASES,
                                        NULL};

    return hy_coll_task_step(vertex, phases, why);
}
