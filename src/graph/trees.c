/*
 * Broadcast and reduce vertices, on binomial trees. A few bytes travel in the notes. More are
 * offered and then pulled, so nobody writes a buffer whose owner has not started the vertex.
 */
#include "boot/job.h"
#include "coll/accumulator.h"
#include "graph/meeting.h"
#include "graph/transfer.h"
#include "rma/check.h"

#include <stdlib.h>
#include <string.h>

#define LARGEST_PIECE (512 * HY_KIB)

enum { DEST, SOURCE, COUNT, ROOT };
enum { NO_HOLDER = -1 };

static bool has_few(const hy_meeting_t *meeting)
{
    return meeting->own.bytes <= HY_NOTE_DATA_BYTES;
}

/* Where this PE's data is, as a note. A place that peers cannot reach has no holder. */
static hy_note_t offer(const hy_vertex_t *vertex, hy_topic_t topic, const void *data)
{
    const hy_meeting_t *meeting = vertex->meeting;
    hy_note_t note = hy_meeting_draft(meeting, topic);

    note.holder = vertex->graph->me;
    if (has_few(meeting))
        memcpy(note.data, meeting->few, sizeof note.data);
    else if (!hy_segment_find(data, &note.location) ||
             !hy_segment_holds(&hy_segments[note.location.segment], note.location.offset,
                               note.bytes))
        note.holder = NO_HOLDER;
    return note;
}

static int take_arrays(hy_vertex_t *vertex, size_t bytes, bool has_source, hy_reason_t *why)
{
    const uint64_t *arguments = hy_vertex_arguments(vertex);
    hy_meeting_t *meeting = vertex->meeting;
    hy_sym_offset_t location;

    meeting->dest = (char *)arguments[DEST];
    meeting->source = (const char *)arguments[SOURCE];
    meeting->own.bytes = bytes;
    meeting->folded = 0;
    if (bytes == 0)
        return 0;
    if (!hy_graph_try_range(vertex->graph, "dest", arguments[DEST], bytes, false, &location, why) ||
        (has_source && !(hy_try_local("source", meeting->source, why) &&
                         hy_try_overlap(meeting->dest, meeting->source, bytes, why))))
        return SHMEMX_ERROR_ARGUMENT;
    if (has_source && has_few(meeting))
        hy_local_read(hy_vertex_call(vertex), meeting->few, meeting->source, bytes);
    return 0;
}

static int copy_source_to_dest(hy_vertex_t *vertex)
{
    hy_meeting_t *meeting = vertex->meeting;
    hy_request_t request = {.operation = HY_PUT,
                            .pe = hy_job.pe,
                            .bytes = meeting->own.bytes,
                            .local = (void *)meeting->source};

    if (meeting->source == meeting->dest || hy_transfer_is_over(vertex, request.bytes))
        return 0;
    (void)hy_segment_find(meeting->dest, &request.location);
    return hy_transfer_start(vertex, &request);
}

/* Gets `bytes` from `offset` of what a note offers. */
static int fetch(hy_vertex_t *vertex, const hy_note_t *note, size_t offset, size_t bytes,
                 void *local)
{
    hy_request_t request = {.operation = HY_GET,
                            .pe = hy_graph_job_pe(vertex->graph, note->holder),
                            .location = note->location,
                            .bytes = bytes,
                            .local = local};

    request.location.offset += offset;
    return hy_transfer_is_over(vertex, bytes) ? 0 : hy_transfer_start(vertex, &request);
}

/* A holder whose launch has failed no longer keeps its data for others. It says so first. */
static int trust_what_was_read(const hy_vertex_t *vertex, hy_reason_t *why)
{
    atomic_thread_fence(memory_order_acquire);
    return hy_post_peer_failure(vertex->graph, why);
}

/* ---- Down from the root ---- */

/* The distance from the root. Without its highest bit it is the parent's. */
static int rank_in_tree(const hy_vertex_t *vertex)
{
    const hy_graph_t *graph = vertex->graph;

    return (graph->me + graph->size - (int)vertex->meeting->own.root) % graph->size;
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

/* Within a node all pull from the first that has the data, at the same time. */
static bool shares_the_offer(const hy_vertex_t *vertex, int round)
{
    const hy_graph_t *graph = vertex->graph;
    const int holder = hy_meeting_note(vertex->meeting, HY_TOPIC_OFFER, 0)->holder;

    return has_few(vertex->meeting) || holder == graph->me ||
           (holder != NO_HOLDER && is_intra_node(graph, holder) &&
            is_intra_node(graph, graph->me + (1 << round)));
}

static int send_to_children(hy_vertex_t *vertex, bool those_that_share, const hy_note_t *note)
{
    for (int *round = &vertex->meeting->round; *round < hy_post_rounds(vertex->graph); ++*round)
        if (has_child_in(vertex, *round) && shares_the_offer(vertex, *round) == those_that_share &&
            hy_post_send(vertex, *round, HY_RIGHTWARDS, note) != 0)
            return SHMEMX_PENDING;
    return 0;
}

static int take_offer(hy_vertex_t *vertex, hy_reason_t *why)
{
    if (rank_in_tree(vertex) > 0)
        return hy_meeting_receive(vertex, HY_TOPIC_OFFER, 0, why);
    *hy_meeting_note(vertex->meeting, HY_TOPIC_OFFER, 0) =
        offer(vertex, HY_TOPIC_OFFER, vertex->meeting->source);
    return 0;
}

static int pass_offer_on(hy_vertex_t *vertex, hy_reason_t *why)
{
    hy_note_t note = *hy_meeting_note(vertex->meeting, HY_TOPIC_OFFER, 0);

    (void)why;
    note.collective = vertex->meeting->own.collective;
    return send_to_children(vertex, true, &note);
}

static int fill_dest(hy_vertex_t *vertex, hy_reason_t *why)
{
    hy_meeting_t *meeting = vertex->meeting;
    const hy_note_t *note = hy_meeting_note(meeting, HY_TOPIC_OFFER, 0);

    if (has_few(meeting)) {
        hy_local_write(hy_vertex_call(vertex), meeting->dest, note->data, note->bytes);
        vertex->value = 0;
        memcpy(&vertex->value, note->data, hy_min(note->bytes, sizeof vertex->value));
        return 0;
    }

    const int code = rank_in_tree(vertex) == 0 ? copy_source_to_dest(vertex)
                                               : fetch(vertex, note, 0, note->bytes, meeting->dest);
    if (code)
        return code;
    vertex->value = hy_local_value(hy_vertex_call(vertex), meeting->dest, note->bytes);
    return trust_what_was_read(vertex, why);
}

static int offer_dest(hy_vertex_t *vertex, hy_reason_t *why)
{
    (void)why;
    if (has_few(vertex->meeting))
        return 0;

    const hy_note_t note = offer(vertex, HY_TOPIC_OFFER, vertex->meeting->dest);
    return send_to_children(vertex, false, &note);
}

/* A receipt speaks for all those below its sender, who may have pulled from above. */
static int exchange_receipts(hy_vertex_t *vertex, hy_reason_t *why)
{
    const hy_note_t note = hy_meeting_draft(vertex->meeting, HY_TOPIC_RECEIPT);
    const int rank = rank_in_tree(vertex);
    int children = 0;

    (void)why;
    if (has_few(vertex->meeting))
        return 0;
    for (int round = 0; round < hy_post_rounds(vertex->graph); round++)
        children += has_child_in(vertex, round);
    if (vertex->meeting->receipts < children)
        return hy_meeting_park(vertex);
    return rank > 0 ? hy_post_send(vertex, (int)hy_log2((size_t)rank), HY_LEFTWARDS, &note) : 0;
}

#define PHASES_OF_SPREADING \
    take_offer, pass_offer_on, fill_dest, offer_dest, exchange_receipts, hy_meeting_await_greeting

static int prepare_broadcast(hy_vertex_t *vertex, hy_reason_t *why)
{
    const uint64_t *arguments = hy_vertex_arguments(vertex);

    if (!hy_try_pe((int64_t)arguments[ROOT], vertex->graph->size, why))
        return SHMEMX_ERROR_ARGUMENT;
    vertex->meeting->own.root = (uint32_t)arguments[ROOT];
    return take_arrays(vertex, arguments[COUNT], rank_in_tree(vertex) == 0, why);
}

int hy_step_broadcast(hy_vertex_t *vertex, hy_reason_t *why)
{
    static hy_step_t *const phases[] = {prepare_broadcast, hy_meeting_greet, PHASES_OF_SPREADING,
                                        NULL};

    return hy_meeting_step(vertex, phases, why);
}

/* ---- Up to member 0, in the members' order ---- */

static int prepare_reduce(hy_vertex_t *vertex, hy_reason_t *why)
{
    const uint64_t *arguments = hy_vertex_arguments(vertex);
    const halyard_element_t element = vertex->meeting->arithmetic.element;
    const size_t alignment = hy_element_alignment(element);

    if (!hy_try_aligned("dest", (const void *)arguments[DEST], alignment, why) ||
        !hy_try_aligned("source", (const void *)arguments[SOURCE], alignment, why))
        return SHMEMX_ERROR_ARGUMENT;
    return take_arrays(vertex, halyard_bytes(arguments[COUNT], halyard_element_size(element)), true,
                       why);
}

static void combine(const hy_meeting_t *meeting, void *results, const void *left, const void *right,
                    size_t bytes)
{
    hy_combiner(meeting->arithmetic.reduction, meeting->arithmetic.element, bytes)(results, left,
                                                                                   right, bytes);
}

static char *room_for(hy_vertex_t *vertex, size_t piece)
{
    hy_meeting_t *meeting = vertex->meeting;

    if (meeting->piece_bytes < piece) {
        free(meeting->room);
        meeting->room = hy_allocate(hy_vertex_call(vertex), 2, piece);
        meeting->piece_bytes = piece;
    }
    return meeting->room;
}

static void fold_piece(hy_vertex_t *vertex, const char *theirs, size_t bytes)
{
    const hy_meeting_t *meeting = vertex->meeting;
    const char *own = meeting->source + meeting->folded;
    char *results = meeting->dest + meeting->folded;

    if (hy_local_is_on_gpu(own) || hy_local_is_on_gpu(results)) {
        char *copy = room_for(vertex, bytes) + bytes;

        hy_local_read(hy_vertex_call(vertex), copy, own, bytes);
        combine(meeting, copy, copy, theirs, bytes);
        hy_local_write(hy_vertex_call(vertex), results, copy, bytes);
    } else {
        combine(meeting, results, own, theirs, bytes);
    }
    vertex->graph->effort += bytes / HY_BYTES_LIKE_A_STEP;
}

static bool ends_turn(hy_vertex_t *vertex)
{
    if (vertex->graph->effort <= HY_EFFORT_IN_A_TURN)
        return false;
    hy_vertex_make_ready(vertex);
    return true;
}

static int fold(hy_vertex_t *vertex, const hy_note_t *part, hy_reason_t *why)
{
    hy_meeting_t *meeting = vertex->meeting;
    const int pe = hy_graph_job_pe(vertex->graph, part->holder);

    if (has_few(meeting)) {
        combine(meeting, meeting->few, meeting->few, part->data, part->bytes);
        return 0;
    }
    while (meeting->folded < part->bytes) {
        const size_t bytes = hy_min(part->bytes - meeting->folded, LARGEST_PIECE);

        if (ends_turn(vertex))
            return SHMEMX_PENDING;
        if (hy_sym_offset_is_mapped(part->location, pe))
            fold_piece(vertex, hy_peer_address(part->location, pe) + meeting->folded, bytes);
        else if (fetch(vertex, part, meeting->folded, bytes, room_for(vertex, bytes)) == 0)
            fold_piece(vertex, meeting->room, bytes);
        else
            return SHMEMX_PENDING;
        meeting->folded += bytes;
    }
    meeting->folded = 0;
    meeting->source = meeting->dest;
    return trust_what_was_read(vertex, why);
}

/*
 * Partial results that are floats have no room in dest. So then each member leaves its own terms
 * there, the tree only tells that they are ready, and member 0 reads them all.
 */
static bool root_reads_all(const hy_vertex_t *vertex)
{
    const hy_meeting_t *meeting = vertex->meeting;

    return vertex->graph->size > 2 && meeting->own.bytes > 0 &&
           halyard_accumulates_in_float(meeting->arithmetic.reduction, meeting->arithmetic.element);
}

static hy_note_t offer_dest_of(const hy_vertex_t *vertex, int member)
{
    hy_note_t note = hy_meeting_draft(vertex->meeting, HY_TOPIC_ROUND);

    note.holder = member;
    (void)hy_segment_find(vertex->meeting->dest, &note.location);
    return note;
}

static int check_same_dest(const hy_vertex_t *vertex, const hy_note_t *part, hy_reason_t *why)
{
    const hy_sym_offset_t own = offer_dest_of(vertex, 0).location;

    if (part->location.segment == own.segment && part->location.offset == own.offset)
        return 0;
    hy_fail(why, "PE %d has another dest; pass the same symmetric array on all members",
            hy_graph_job_pe(vertex->graph, part->holder));
    return SHMEMX_ERROR_ARGUMENT;
}

/* Returns where the member's terms for the current piece are, or NULL while they are fetched. */
static const char *read_terms(hy_vertex_t *vertex, int member, size_t bytes, char *scratch)
{
    const hy_meeting_t *meeting = vertex->meeting;
    const hy_note_t part = offer_dest_of(vertex, member);
    const int pe = hy_graph_job_pe(vertex->graph, member);

    if (member == 0) {
        hy_local_read(hy_vertex_call(vertex), scratch, meeting->source + meeting->folded, bytes);
        return scratch;
    }
    if (hy_sym_offset_is_mapped(part.location, pe))
        return hy_peer_address(part.location, pe) + meeting->folded;
    return fetch(vertex, &part, meeting->folded, bytes, scratch) == 0 ? scratch : NULL;
}

static int accumulate_piece(hy_vertex_t *vertex, size_t bytes)
{
    hy_meeting_t *meeting = vertex->meeting;
    const hy_accumulator_t accumulator =
        hy_accumulator(meeting->arithmetic.reduction, meeting->arithmetic.element, bytes);
    char *partials = room_for(vertex, 2 * bytes), *scratch = partials + 2 * bytes;

    for (int *member = &meeting->round; *member < vertex->graph->size; ++*member) {
        const char *terms = ends_turn(vertex) ? NULL : read_terms(vertex, *member, bytes, scratch);

        if (!terms)
            return SHMEMX_PENDING;
        if (*member == 0)
            accumulator.widen(partials, terms, bytes);
        else
            accumulator.add_terms(partials, partials, terms, bytes);
        vertex->graph->effort += bytes / HY_BYTES_LIKE_A_STEP;
    }
    meeting->round = 0;
    accumulator.round(scratch, partials, bytes);
    hy_local_write(hy_vertex_call(vertex), meeting->dest + meeting->folded, scratch, bytes);
    if (has_few(meeting))
        memcpy(meeting->few, scratch, bytes);
    return 0;
}

static int accumulate_at_root(hy_vertex_t *vertex, hy_reason_t *why)
{
    hy_meeting_t *meeting = vertex->meeting;

    if (vertex->graph->me != 0 || !root_reads_all(vertex))
        return 0;
    while (meeting->folded < meeting->own.bytes) {
        const size_t bytes = hy_min(meeting->own.bytes - meeting->folded, LARGEST_PIECE);

        if (accumulate_piece(vertex, bytes) != 0)
            return SHMEMX_PENDING;
        meeting->folded += bytes;
    }
    meeting->source = meeting->dest;
    return trust_what_was_read(vertex, why);
}

static int gather_parts(hy_vertex_t *vertex, hy_reason_t *why)
{
    const hy_graph_t *graph = vertex->graph;

    for (int *round = &vertex->meeting->round;
         !(graph->me >> *round & 1) && graph->me + (1 << *round) < graph->size; ++*round) {
        const hy_note_t *part = hy_meeting_note(vertex->meeting, HY_TOPIC_ROUND, *round);
        int code = hy_meeting_receive(vertex, HY_TOPIC_ROUND, *round, why);

        if (code == 0)
            code = root_reads_all(vertex) ? check_same_dest(vertex, part, why)
                                          : fold(vertex, part, why);
        if (code)
            return code;
    }
    return 0;
}

/* The result comes only after the parent has read the part, so that needs no receipt. */
static int hand_in_part(hy_vertex_t *vertex, hy_reason_t *why)
{
    hy_meeting_t *meeting = vertex->meeting;
    const unsigned me = (unsigned)vertex->graph->me;

    (void)why;
    if (me == 0)
        return 0;

    hy_note_t note = offer(vertex, HY_TOPIC_ROUND, meeting->source);
    if (note.holder == NO_HOLDER || root_reads_all(vertex)) {
        if (copy_source_to_dest(vertex) != 0)
            return SHMEMX_PENDING;
        meeting->source = meeting->dest;
        note = offer_dest_of(vertex, (int)me);
    }
    return hy_post_send(vertex, __builtin_ctz(me), HY_LEFTWARDS, &note);
}

int hy_step_reduce(hy_vertex_t *vertex, hy_reason_t *why)
{
    static hy_step_t *const phases[] = {
        prepare_reduce, hy_meeting_greet,    gather_parts, accumulate_at_root,
        hand_in_part,   PHASES_OF_SPREADING, NULL};

    return hy_meeting_step(vertex, phases, why);
}
