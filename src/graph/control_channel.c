#include "graph/control_channel.h"

#include "boot/job.h"
#include "rma/route.h"
#include "runtime/team_block.h"
#include "ucx/net.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { RING_ENTRIES = 32, FAILURE_WORDS = 64, MEMBER_BITS = 24 };

typedef struct {
    _Atomic uint64_t sequence; /* The message's number in its ring, from 1. Written last. */
    hy_graph_message_t message;
} ring_entry_t;

_Static_assert(sizeof(ring_entry_t) == HY_CACHE_LINE, "an entry should fill one cache line");

/* The symmetric buffer, which other members write. */
typedef struct {
    /*
     * Indexed by the launch number modulo FAILURE_WORDS. A word holds the latest such launch that
     * failed and, in its low MEMBER_BITS, the member on which the failure began.
     */
    _Atomic uint64_t failures[FAILURE_WORDS];

    /* The left neighbour's totals of collectives and launches, plus one. 0 until it sends them. */
    _Atomic uint64_t left_collectives, left_launches;

    struct {
        _Alignas(HY_CACHE_LINE) ring_entry_t entries[RING_ENTRIES];
        _Atomic uint64_t credit; /* How many of this PE's messages the receiver has taken. */
    } rings[];
} control_buffer_t;

typedef struct {
    uint64_t sent, taken;
    hy_queue_t senders; /* The vertices that wait for credits. */
} ring_state_t;

typedef struct hy_control_channel {
    control_buffer_t *buffer;
    hy_sym_offset_t location;
    int nrings; /* Two for each round. */
    ring_state_t rings[];
} hy_control_channel_t;

static hy_completion_t completion;

bool hy_control_channel_open(const char *call, hy_team_t *team, hy_graph_t *graph)
{
    const int nrings = team->size > 1 ? 2 * ((int)hy_log2((size_t)team->size - 1) + 1) : 0;
    const size_t bytes =
        sizeof(control_buffer_t) + (size_t)nrings * sizeof((control_buffer_t *)0)->rings[0];
    char *block = hy_team_block_take(call, team, SHMEMX_SPACE_HOST, bytes);

    if (!block)
        return false;
    graph->control =
        hy_allocate(call, 1, sizeof(hy_control_channel_t) + (size_t)nrings * sizeof(ring_state_t));
    graph->control->buffer = memset(block, 0, bytes);
    graph->control->nrings = nrings;
    (void)hy_region_find(block, &graph->control->location);
    hy_control_channel_drop_senders(graph);
    return true;
}

void hy_control_channel_close(const char *call, hy_graph_t *graph)
{
    if (graph->control)
        hy_team_block_release(call, SHMEMX_SPACE_HOST, (char *)graph->control->buffer);
    free(graph->control);
}

int hy_control_channel_rounds(const hy_graph_t *graph)
{
    return graph->control->nrings / 2;
}

uint64_t hy_control_channel_id(const hy_graph_t *graph)
{
    return graph->control->location.offset;
}

void hy_control_channel_drop_senders(hy_graph_t *graph)
{
    for (int ring = 0; ring < graph->control->nrings; ring++)
        STAILQ_INIT(&graph->control->rings[ring].senders);
}

static int receiver_on(const hy_graph_t *graph, int ring)
{
    const int distance = 1 << ring / 2;

    return (graph->me + (ring % 2 == HY_LEFTWARDS ? graph->size - distance : distance)) %
           graph->size;
}

static int sender_on(const hy_graph_t *graph, int ring)
{
    return receiver_on(graph, ring ^ 1);
}

static hy_sym_offset_t sym_offset_of(const hy_control_channel_t *control, const void *own)
{
    hy_sym_offset_t location = control->location;

    location.offset += (size_t)((const char *)own - (const char *)control->buffer);
    return location;
}

/* Returns a request that sets the copy of `word` on `member`. */
static hy_request_t set_request(const hy_graph_t *graph, int member, const _Atomic uint64_t *word,
                                uint64_t value)
{
    return (hy_request_t){.operation = HY_ATOMIC,
                          .pe = hy_graph_job_pe(graph, member),
                          .location = sym_offset_of(graph->control, (const void *)word),
                          .bytes = sizeof value,
                          .atomic = HALYARD_ATOMIC_SET,
                          .operand = value,
                          .completion = &completion};
}

static void set_word(const char *call, const hy_graph_t *graph, int member,
                     const _Atomic uint64_t *word, uint64_t value)
{
    const hy_request_t request = set_request(graph, member, word, value);

    hy_route(call, &request);
}

static uint64_t credits_of(const hy_control_channel_t *control, int ring)
{
    return RING_ENTRIES - control->rings[ring].sent +
           atomic_load_explicit(&control->buffer->rings[ring].credit, memory_order_acquire);
}

int hy_control_channel_send(hy_vertex_t *vertex, int round, hy_ring_direction_t direction,
                            const hy_graph_message_t *message)
{
    hy_graph_t *graph = vertex->graph;
    hy_control_channel_t *control = graph->control;
    const int ring = 2 * round + (int)direction;

    if (credits_of(control, ring) == 0) {
        STAILQ_INSERT_TAIL(&control->rings[ring].senders, vertex, in_queue);
        graph->waiting++;
        return SHMEMX_PENDING;
    }

    const uint64_t before = control->rings[ring].sent++;
    const ring_entry_t *entry = &control->buffer->rings[ring].entries[before % RING_ENTRIES];
    hy_request_t request =
        set_request(graph, receiver_on(graph, ring), &entry->sequence, before + 1);

    request.operation = HY_PUT;
    request.has_signal = true;
    request.signal = request.location;
    request.location = sym_offset_of(control, &entry->message);
    request.local = (void *)message;
    request.bytes = sizeof *message;
    hy_route(hy_vertex_call(vertex), &request);
    return 0;
}

/* A message for a later launch stays in the ring. All messages behind it are later too. */
static void poll_ring(hy_graph_t *graph, int ring, hy_graph_message_handler_t *deliver)
{
    control_buffer_t *buffer = graph->control->buffer;
    uint64_t *taken = &graph->control->rings[ring].taken;

    for (;;) {
        const ring_entry_t *entry = &buffer->rings[ring].entries[*taken % RING_ENTRIES];

        if (atomic_load_explicit(&entry->sequence, memory_order_acquire) != *taken + 1 ||
            entry->message.launch > graph->number)
            return;
        if (entry->message.launch == graph->number)
            deliver(graph, ring / 2, sender_on(graph, ring), &entry->message);
        if (++*taken % (RING_ENTRIES / 2) == 0)
            set_word(HY_SCHEDULER, graph, sender_on(graph, ring), &buffer->rings[ring].credit,
                     *taken);
    }
}

void hy_control_channel_poll(hy_graph_t *graph, hy_graph_message_handler_t *deliver)
{
    for (int ring = 0; ring < graph->control->nrings; ring++) {
        hy_queue_t *senders = &graph->control->rings[ring].senders;

        poll_ring(graph, ring, deliver);
        for (uint64_t credits = credits_of(graph->control, ring);
             credits > 0 && !STAILQ_EMPTY(senders); credits--, graph->waiting--)
            hy_vertex_make_ready(hy_queue_take(senders));
    }
}

static void send_count_to_right(const char *call, const hy_graph_t *graph,
                                const _Atomic uint64_t *word, uint64_t count)
{
    if (graph->size > 1)
        set_word(call, graph, receiver_on(graph, HY_RIGHTWARDS), word, count + 1);
}

void hy_control_channel_send_collective_count(const char *call, const hy_graph_t *graph)
{
    send_count_to_right(call, graph, &graph->control->buffer->left_collectives,
                        graph->collectives.count);
}

void hy_control_channel_send_launch_count(const char *call, const hy_graph_t *graph)
{
    send_count_to_right(call, graph, &graph->control->buffer->left_launches,
                        atomic_load_explicit(&graph->launched, memory_order_relaxed));
}

static _Atomic uint64_t *failure_word(const hy_graph_t *graph)
{
    return &graph->control->buffer->failures[graph->number % FAILURE_WORDS];
}

static void set_failure_word(const char *call, const hy_graph_t *graph, int member,
                             uint64_t failure)
{
    hy_request_t request = set_request(graph, member, failure_word(graph), failure);
    uint64_t old = 0;

    request.atomic = HALYARD_ATOMIC_COMPARE_SWAP;
    request.local = &old;
    do {
        request.compare = old;
        hy_route(call, &request);
    } while (old != request.compare && old >> MEMBER_BITS < failure >> MEMBER_BITS);
}

/* Member 0 may read the terms of a reduction from all. */
static bool may_read_from_here(const hy_graph_t *graph, int member)
{
    for (int ring = 0; ring < graph->control->nrings; ring++)
        if (receiver_on(graph, ring) == member)
            return true;
    return member == 0 || hy_node_rank(hy_graph_job_pe(graph, member)) >= 0;
}

void hy_control_channel_send_failure(const char *call, const hy_graph_t *graph, bool is_relayed)
{
    const uint64_t failure = is_relayed
                                 ? atomic_load_explicit(failure_word(graph), memory_order_relaxed)
                                 : graph->number << MEMBER_BITS | (uint64_t)graph->me;

    for (int member = 0; member < graph->size; member++)
        if (member != graph->me && (!is_relayed || may_read_from_here(graph, member)))
            set_failure_word(call, graph, member, failure);
    atomic_thread_fence(memory_order_seq_cst);
}

/* The failure of a later launch may have overwritten this launch's, so it counts too. */
int hy_control_channel_check_failure(const hy_graph_t *graph, hy_reason_t *why)
{
    const uint64_t failure = atomic_load_explicit(failure_word(graph), memory_order_acquire);

    if (HY_LIKELY(failure >> MEMBER_BITS < graph->number))
        return 0;
    hy_fail(why, "launch %" PRIu64 " has failed on PE %d; see the message of that PE",
            failure >> MEMBER_BITS, hy_graph_job_pe(graph, (int)(failure % (1 << MEMBER_BITS))));
    return SHMEMX_ERROR_PEER;
}

/* If the counts differ, some member has more than its left neighbour, and that member waits. */
int hy_control_channel_check_peers(const hy_graph_t *graph, hy_reason_t *why)
{
    const control_buffer_t *buffer = graph->control->buffer;
    const uint64_t collectives =
                       atomic_load_explicit(&buffer->left_collectives, memory_order_relaxed) - 1,
                   launches =
                       atomic_load_explicit(&buffer->left_launches, memory_order_acquire) - 1;
    const int code = hy_control_channel_check_failure(graph, why);

    if (code || graph->collectives.count == 0 ||
        (collectives >= graph->collectives.count && launches >= graph->number))
        return code;

    const int left = hy_graph_job_pe(graph, sender_on(graph, HY_RIGHTWARDS));
    if (collectives < graph->collectives.count)
        hy_fail(why,
                "this PE's graph has %" PRIu32 " collective nodes, but that of PE %d has %" PRIu64
                "; make the same ones on all members",
                graph->collectives.count, left, collectives);
    else
        hy_fail(why,
                "PE %d is done with the graph after %" PRIu64
                " launches; launch it equally often on all members",
                left, launches);
    return SHMEMX_ERROR_ORDER;
}

void hy_control_channel_quiet(const char *call)
{
    if (hy_job.spans_nodes)
        hy_net_complete(call, &completion, HY_ANY_PE);
}
