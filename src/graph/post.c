#include "graph/post.h"

#include "boot/job.h"
#include "graph/kinds.h"
#include "rma/route.h"
#include "runtime/team_block.h"
#include "ucx/net.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { NOTES_IN_A_RING = 32, NOTICES = 64, MEMBER_BITS = 24 };

typedef struct {
    _Atomic uint64_t stamp; /* How many the sender has sent, with this one. It is written last. */
    hy_note_t note;
} slot_t;

_Static_assert(sizeof(slot_t) == HY_CACHE_LINE, "a note should fill one line");

/* The symmetric part, which other members write. */
typedef struct {
    /* For each remainder of a launch's number, the latest that failed, and the member it began on.
     */
    _Atomic uint64_t notices[NOTICES];

    /* From the member to the left: 0, or one more than its collectives and its launches in all. */
    _Atomic uint64_t its_collectives, its_launches;

    struct {
        _Alignas(HY_CACHE_LINE) slot_t ring[NOTES_IN_A_RING];
        _Atomic uint64_t credit; /* How many of this PE's notes the receiver has taken. */
    } channels[];
} office_t;

typedef struct {
    uint64_t sent, taken;
    hy_queue_t senders; /* That wait for room. */
} channel_t;

typedef struct hy_post {
    office_t *office;
    hy_sym_offset_t location;
    int nchannels; /* Two for each round. */
    channel_t channels[];
} hy_post_t;

static hy_completion_t completion;

bool hy_post_open(const char *call, hy_team_t *team, hy_graph_t *graph)
{
    const int nchannels = team->size > 1 ? 2 * ((int)hy_log2((size_t)team->size - 1) + 1) : 0;
    const size_t bytes = sizeof(office_t) + (size_t)nchannels * sizeof((office_t *)0)->channels[0];
    char *block = hy_team_block_take(call, team, SHMEMX_SPACE_HOST, bytes);

    if (!block)
        return false;
    graph->post = hy_allocate(call, 1, sizeof(hy_post_t) + (size_t)nchannels * sizeof(channel_t));
    graph->post->office = memset(block, 0, bytes);
    graph->post->nchannels = nchannels;
    (void)hy_segment_find(block, &graph->post->location);
    hy_post_forget_senders(graph);
    return true;
}

void hy_post_close(const char *call, hy_graph_t *graph)
{
    if (graph->post)
        hy_team_block_release(call, SHMEMX_SPACE_HOST, (char *)graph->post->office);
    free(graph->post);
}

int hy_post_rounds(const hy_graph_t *graph)
{
    return graph->post->nchannels / 2;
}

uint64_t hy_post_address(const hy_graph_t *graph)
{
    return graph->post->location.offset;
}

void hy_post_forget_senders(hy_graph_t *graph)
{
    for (int channel = 0; channel < graph->post->nchannels; channel++)
        STAILQ_INIT(&graph->post->channels[channel].senders);
}

static int receiver_on(const hy_graph_t *graph, int channel)
{
    const int distance = 1 << channel / 2;

    return (graph->me + (channel % 2 == HY_LEFTWARDS ? graph->size - distance : distance)) %
           graph->size;
}

static int sender_on(const hy_graph_t *graph, int channel)
{
    return receiver_on(graph, channel ^ 1);
}

static hy_sym_offset_t place_of(const hy_post_t *post, const void *own)
{
    hy_sym_offset_t location = post->location;

    location.offset += (size_t)((const char *)own - (const char *)post->office);
    return location;
}

/* A request that sets the copy of `word` on `member`. */
static hy_request_t setting(const hy_graph_t *graph, int member, const _Atomic uint64_t *word,
                            uint64_t value)
{
    return (hy_request_t){.operation = HY_ATOMIC,
                          .pe = hy_graph_job_pe(graph, member),
                          .location = place_of(graph->post, (const void *)word),
                          .bytes = sizeof value,
                          .atomic = HALYARD_ATOMIC_SET,
                          .operand = value,
                          .completion = &completion};
}

static void set_word(const char *call, const hy_graph_t *graph, int member,
                     const _Atomic uint64_t *word, uint64_t value)
{
    const hy_request_t request = setting(graph, member, word, value);

    hy_route(call, &request);
}

static uint64_t room_in(const hy_post_t *post, int channel)
{
    return NOTES_IN_A_RING - post->channels[channel].sent +
           atomic_load_explicit(&post->office->channels[channel].credit, memory_order_acquire);
}

int hy_post_send(hy_vertex_t *vertex, int round, hy_way_round_t direction, const hy_note_t *note)
{
    hy_graph_t *graph = vertex->graph;
    hy_post_t *post = graph->post;
    const int channel = 2 * round + (int)direction;

    if (room_in(post, channel) == 0) {
        STAILQ_INSERT_TAIL(&post->channels[channel].senders, vertex, in_queue);
        graph->waiting++;
        return SHMEMX_PENDING;
    }

    const uint64_t before = post->channels[channel].sent++;
    const slot_t *slot = &post->office->channels[channel].ring[before % NOTES_IN_A_RING];
    hy_request_t request = setting(graph, receiver_on(graph, channel), &slot->stamp, before + 1);

    request.operation = HY_PUT;
    request.has_signal = true;
    request.signal = request.location;
    request.location = place_of(post, &slot->note);
    request.local = (void *)note;
    request.bytes = sizeof *note;
    hy_route(hy_vertex_call(vertex), &request);
    return 0;
}

/* A later launch's note stays, and all behind it are later too. */
static void collect_from(hy_graph_t *graph, int channel, hy_addressee_t *deliver)
{
    office_t *office = graph->post->office;
    uint64_t *taken = &graph->post->channels[channel].taken;

    for (;;) {
        const slot_t *slot = &office->channels[channel].ring[*taken % NOTES_IN_A_RING];

        if (atomic_load_explicit(&slot->stamp, memory_order_acquire) != *taken + 1 ||
            slot->note.launch > graph->number)
            return;
        if (slot->note.launch == graph->number)
            deliver(graph, channel / 2, sender_on(graph, channel), &slot->note);
        if (++*taken % (NOTES_IN_A_RING / 2) == 0)
            set_word(HY_SCHEDULER, graph, sender_on(graph, channel),
                     &office->channels[channel].credit, *taken);
    }
}

void hy_post_collect(hy_graph_t *graph, hy_addressee_t *deliver)
{
    for (int channel = 0; channel < graph->post->nchannels; channel++) {
        hy_queue_t *senders = &graph->post->channels[channel].senders;

        collect_from(graph, channel, deliver);
        for (uint64_t room = room_in(graph->post, channel); room > 0 && !STAILQ_EMPTY(senders);
             room--, graph->waiting--)
            hy_vertex_make_ready(hy_queue_take(senders));
    }
}

static void tell_the_right(const char *call, const hy_graph_t *graph, const _Atomic uint64_t *word,
                           uint64_t count)
{
    if (graph->size > 1)
        set_word(call, graph, receiver_on(graph, HY_RIGHTWARDS), word, count + 1);
}

void hy_post_announce(const char *call, const hy_graph_t *graph)
{
    tell_the_right(call, graph, &graph->post->office->its_collectives, graph->collectives.count);
}

void hy_post_say_farewell(const char *call, const hy_graph_t *graph)
{
    tell_the_right(call, graph, &graph->post->office->its_launches,
                   atomic_load_explicit(&graph->launched, memory_order_relaxed));
}

static _Atomic uint64_t *notice_of_launch(const hy_graph_t *graph)
{
    return &graph->post->office->notices[graph->number % NOTICES];
}

static void raise_notice(const char *call, const hy_graph_t *graph, int member, uint64_t notice)
{
    hy_request_t request = setting(graph, member, notice_of_launch(graph), notice);
    uint64_t old = 0;

    request.atomic = HALYARD_ATOMIC_COMPARE_SWAP;
    request.local = &old;
    do {
        request.compare = old;
        hy_route(call, &request);
    } while (old != request.compare && old >> MEMBER_BITS < notice >> MEMBER_BITS);
}

/* Member 0 may read the terms of a reduction from all. */
static bool may_read_from_here(const hy_graph_t *graph, int member)
{
    for (int channel = 0; channel < graph->post->nchannels; channel++)
        if (receiver_on(graph, channel) == member)
            return true;
    return member == 0 || hy_node_rank(hy_graph_job_pe(graph, member)) >= 0;
}

void hy_post_tell_of_failure(const char *call, const hy_graph_t *graph, bool was_told)
{
    const uint64_t notice =
        was_told ? atomic_load_explicit(notice_of_launch(graph), memory_order_relaxed)
                 : graph->number << MEMBER_BITS | (uint64_t)graph->me;

    for (int member = 0; member < graph->size; member++)
        if (member != graph->me && (!was_told || may_read_from_here(graph, member)))
            raise_notice(call, graph, member, notice);
    atomic_thread_fence(memory_order_seq_cst);
}

/* A later launch's notice may have replaced this one's, so it counts too. */
int hy_post_peer_failure(const hy_graph_t *graph, hy_reason_t *why)
{
    const uint64_t notice = atomic_load_explicit(notice_of_launch(graph), memory_order_acquire);

    if (HY_LIKELY(notice >> MEMBER_BITS < graph->number))
        return 0;
    hy_fail(why, "launch %" PRIu64 " has failed on PE %d; see the message of that PE",
            notice >> MEMBER_BITS, hy_graph_job_pe(graph, (int)(notice % (1 << MEMBER_BITS))));
    return SHMEMX_ERROR_PEER;
}

/* If members differ, then around the circle one has more than its left neighbour, and waits. */
int hy_post_trouble(const hy_graph_t *graph, hy_reason_t *why)
{
    const office_t *office = graph->post->office;
    const uint64_t collectives =
                       atomic_load_explicit(&office->its_collectives, memory_order_relaxed) - 1,
                   launches = atomic_load_explicit(&office->its_launches, memory_order_acquire) - 1;
    const int code = hy_post_peer_failure(graph, why);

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

void hy_post_complete(const char *call)
{
    if (hy_job.spans_nodes)
        hy_net_complete(call, &completion, HY_ANY_PE);
}
