/*
 * What collective vertices have in common. Each goes through a list of phases, and its meeting
 * keeps the notes that come early.
 *
 * Each greets the member to its right, and awaits the greeting from its left. So members that
 * differ in what they do are found out, even if their trees would never have met.
 */
#ifndef HY_GRAPH_MEETING_H
#define HY_GRAPH_MEETING_H

#include "coll/elements.h"
#include "graph/kinds.h"
#include "graph/post.h"

/* Receipts are only counted. A meeting has a place for the next two, and one for each round. */
typedef enum { HY_TOPIC_RECEIPT, HY_TOPIC_GREETING, HY_TOPIC_OFFER, HY_TOPIC_ROUND } hy_topic_t;

typedef struct hy_meeting {
    hy_note_t own; /* The start of each note that it sends. */
    hy_arithmetic_t arithmetic;

    /* These three are of the launch that `own` names. */
    uint64_t arrived; /* A bit for each note. */
    int receipts;
    bool is_parked;

    int round; /* How far the phase has come. */

    char *dest;
    const char *source; /* Where this PE's data is by now. */
    size_t folded;      /* How much of a child's part. */
    _Alignas(16) char few[HY_NOTE_DATA_BYTES];
    char *room; /* For two pieces of a reduction. */
    size_t piece_bytes;

    hy_note_t notes[];
} hy_meeting_t;

void hy_meeting_new(hy_vertex_t *vertex, uint32_t number, shmemx_type_t type,
                    hy_arithmetic_t arithmetic);
void hy_meeting_free(hy_meeting_t *meeting);

/* A step through `phases`, which end with NULL. The first sets `bytes` and `root` of `own`. */
int hy_meeting_step(hy_vertex_t *vertex, hy_step_t *const *phases, hy_reason_t *why);

/* Phases. The last returns once all members have greeted. */
hy_step_t hy_meeting_greet, hy_meeting_await_greeting, hy_meeting_await_all;

/* Makes ready the vertices that have a note, or room to send one. */
void hy_meetings_poll(hy_graph_t *graph);

/* Pending until the note is there. It fails unless the sender does the same as this PE. */
int hy_meeting_receive(hy_vertex_t *vertex, hy_topic_t topic, int round, hy_reason_t *why);

/* Pending until any note comes. */
int hy_meeting_park(hy_vertex_t *vertex);

HY_INLINE hy_note_t *hy_meeting_note(hy_meeting_t *meeting, hy_topic_t topic, int round)
{
    return &meeting->notes[(int)topic - HY_TOPIC_GREETING + (topic == HY_TOPIC_ROUND ? round : 0)];
}

HY_INLINE hy_note_t hy_meeting_draft(const hy_meeting_t *meeting, hy_topic_t topic)
{
    hy_note_t note = meeting->own;

    note.topic = (uint8_t)topic;
    return note;
}

#endif
