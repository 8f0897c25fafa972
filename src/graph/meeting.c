#include "graph/meeting.h"

#include <inttypes.h>
#include <stdlib.h>

void hy_meeting_new(hy_vertex_t *vertex, uint32_t number, shmemx_type_t type,
                    hy_arithmetic_t arithmetic)
{
    const size_t notes = HY_TOPIC_ROUND - HY_TOPIC_GREETING + (size_t)hy_post_rounds(vertex->graph);

    vertex->meeting =
        hy_allocate(hy_vertex_call(vertex), 1, sizeof(hy_meeting_t) + notes * sizeof(hy_note_t));
    vertex->meeting->arithmetic = arithmetic;
    vertex->meeting->own.collective = number;
    vertex->meeting->own.kind = vertex->kind;
    vertex->meeting->own.type = (uint8_t)type;
    vertex->meeting->own.op = (uint8_t)vertex->option;
}

void hy_meeting_free(hy_meeting_t *meeting)
{
    free(meeting->room);
    free(meeting);
}

static hy_meeting_t *up_to_date(const hy_vertex_t *vertex)
{
    hy_meeting_t *meeting = vertex->meeting;

    if (meeting->own.launch != vertex->graph->number) {
        meeting->own.launch = vertex->graph->number;
        meeting->arrived = 0;
        meeting->receipts = 0;
        meeting->is_parked = false;
    }
    return meeting;
}

static uint64_t bit_of(const hy_meeting_t *meeting, const hy_note_t *note)
{
    return (uint64_t)1 << (note - meeting->notes);
}

/* A member with more collectives than this one finds that out itself. */
static void deliver(hy_graph_t *graph, int round, int sender, const hy_note_t *note)
{
    if (note->collective >= graph->collectives.count)
        return;

    hy_vertex_t *vertex = &graph->vertices.items[graph->collectives.items[note->collective]];
    hy_meeting_t *meeting = up_to_date(vertex);

    if (note->topic == HY_TOPIC_RECEIPT) {
        meeting->receipts++;
    } else {
        hy_note_t *kept = hy_meeting_note(meeting, note->topic, round);

        *kept = *note;
        kept->sender = sender;
        meeting->arrived |= bit_of(meeting, kept);
    }
    if (meeting->is_parked) {
        meeting->is_parked = false;
        graph->waiting--;
        hy_vertex_make_ready(vertex);
    }
}

void hy_meetings_poll(hy_graph_t *graph)
{
    hy_post_collect(graph, deliver);
}

int hy_meeting_park(hy_vertex_t *vertex)
{
    vertex->meeting->is_parked = true;
    vertex->graph->waiting++;
    return SHMEMX_PENDING;
}

enum { DESCRIPTION_BYTES = 100 };

static void describe(const hy_note_t *note, char text[DESCRIPTION_BYTES])
{
    if (note->kind == HY_VERTEX_BROADCAST)
        snprintf(text, DESCRIPTION_BYTES, "a broadcast of %" PRIu64 " bytes from root %" PRIu32,
                 note->bytes, note->root);
    else if (note->kind == HY_VERTEX_REDUCE)
        snprintf(text, DESCRIPTION_BYTES,
                 "a reduction of %" PRIu64 " bytes with type %d and operator %d", note->bytes,
                 note->type, note->op);
    else if (note->kind == HY_VERTEX_ALLOC_SYMMETRIC)
        snprintf(text, DESCRIPTION_BYTES,
                 "an allocation of %" PRIu64 " bytes, at unit %" PRIu32 " of the arena",
                 note->bytes, note->root);
    else
        snprintf(text, DESCRIPTION_BYTES, "a sync");
}

static int compare(const hy_vertex_t *vertex, const hy_note_t *its, hy_reason_t *why)
{
    const hy_note_t *own = &vertex->meeting->own;
    char here[DESCRIPTION_BYTES], there[DESCRIPTION_BYTES];

    if (HY_LIKELY(its->kind == own->kind && its->type == own->type && its->op == own->op &&
                  its->bytes == own->bytes && its->root == own->root))
        return 0;
    describe(own, here);
    describe(its, there);
    hy_fail(why,
            "it is %s, but on PE %d %s; give all members the same collective nodes and symmetric "
            "frees, in the same order",
            here, hy_graph_job_pe(vertex->graph, its->sender), there);
    return SHMEMX_ERROR_ARGUMENT;
}

int hy_meeting_receive(hy_vertex_t *vertex, hy_topic_t topic, int round, hy_reason_t *why)
{
    const hy_note_t *note = hy_meeting_note(vertex->meeting, topic, round);

    return vertex->meeting->arrived & bit_of(vertex->meeting, note) ? compare(vertex, note, why)
                                                                    : hy_meeting_park(vertex);
}

int hy_meeting_step(hy_vertex_t *vertex, hy_step_t *const *phases, hy_reason_t *why)
{
    hy_meeting_t *meeting = up_to_date(vertex);
    const hy_note_t *greeting = hy_meeting_note(meeting, HY_TOPIC_GREETING, 0);

    for (; phases[vertex->step]; vertex->step++, meeting->round = 0) {
        const bool can_compare = vertex->step > 0 && meeting->arrived & bit_of(meeting, greeting);
        int code = can_compare ? compare(vertex, greeting, why) : 0;

        if (code == 0)
            code = phases[vertex->step](vertex, why);
        if (code)
            return code;
    }
    return 0;
}

int hy_meeting_greet(hy_vertex_t *vertex, hy_reason_t *why)
{
    const hy_note_t note = hy_meeting_draft(vertex->meeting, HY_TOPIC_GREETING);

    (void)why;
    return vertex->graph->size > 1 ? hy_post_send(vertex, 0, HY_RIGHTWARDS, &note) : 0;
}

int hy_meeting_await_greeting(hy_vertex_t *vertex, hy_reason_t *why)
{
    return vertex->graph->size > 1 ? hy_meeting_receive(vertex, HY_TOPIC_GREETING, 0, why) : 0;
}

/* Dissemination, whose first round is the greeting. Each further one is a send and a receive. */
int hy_meeting_await_all(hy_vertex_t *vertex, hy_reason_t *why)
{
    hy_meeting_t *meeting = vertex->meeting;
    const hy_note_t note = hy_meeting_draft(meeting, HY_TOPIC_ROUND);
    int code = hy_meeting_await_greeting(vertex, why);

    while (code == 0 && meeting->round / 2 + 1 < hy_post_rounds(vertex->graph)) {
        const int round = meeting->round / 2 + 1;

        code = meeting->round % 2 == 0 ? hy_post_send(vertex, round, HY_RIGHTWARDS, &note)
                                       : hy_meeting_receive(vertex, HY_TOPIC_ROUND, round, why);
        meeting->round += code == 0;
    }
    return code;
}

int hy_step_sync(hy_vertex_t *vertex, hy_reason_t *why)
{
    static hy_step_t *const phases[] = {hy_meeting_greet, hy_meeting_await_all, NULL};

    return hy_meeting_step(vertex, phases, why);
}
