/*
 * What collective vertices have in common. Each goes through a list of phases, and its meeting
 * keeps the notes that come early.
 *
 * Each greets the member to its right, and awaits the greeting from its left. So members that
 * differ in what they do are found out, even if their trees would never have met.
 */
#ifndef HY_GRAPH_COLL_TASK_H
#define HY_GRAPH_COLL_TASK_H

#include "coll/elements.h"
#include "graph/control_channel.h"

/* Receipts are only counted. A meeting has a place for the next two, and one for each round. */
typedef enum { HY_TOPIC_ACK, HY_TOPIC_HANDSHAKE, HY_TOPIC_BROADCAST, HY_TOPIC_ROUND } hy_topic_t;

typedef struct hy_coll_task {
    hy_graph_message_t own; /* The start of each note that it sends. */
    hy_arithmetic_t arithmetic;

    /* These three are of the launch that `own` names. */
    uint64_t arrived; /* A bit for each note. */
    int acks;
    bool is_suspended;

    int round; /* How far the phase has come. */

    char *dest;
    const char *source;   /* Where this PE's data is by now. */
    size_t reduced_bytes; /* How much of a child's part. */
    _Alignas(16) char eager_data[HY_GRAPH_EAGER_BYTES];
    char *scratch; /* For two pieces of a reduction. */
    size_t chunk_bytes;

    hy_graph_message_t messages[];
} hy_coll_task_t;

void hy_coll_task_new(hy_vertex_t *vertex, uint32_t number, shmemx_type_t type,
                      hy_arithmetic_t arithmetic);
void hy_coll_task_free(hy_coll_task_t *task);

/* A step through `phases`, which end with NULL. The first sets `bytes` and `root` of `own`. */
int hy_coll_task_step(hy_vertex_t *vertex, hy_step_t *const *phases, hy_reason_t *why);

/* Phases. The last returns once all members have greeted. */
hy_step_t hy_coll_task_send_handshake, hy_coll_task_await_handshake, hy_coll_task_barrier;

/* A sync vertex consists of these phases alone. */
hy_step_t hy_step_sync;

/* Makes ready the vertices that have a note, or room to send one. */
void hy_coll_tasks_poll(hy_graph_t *graph);

/* Pending until the note is there. It fails unless the sender does the same as this PE. */
int hy_coll_task_receive(hy_vertex_t *vertex, hy_topic_t topic, int round, hy_reason_t *why);

/* Pending until any note comes. */
int hy_coll_task_suspend(hy_vertex_t *vertex);

HY_INLINE hy_graph_message_t *hy_coll_task_message(hy_coll_task_t *task, hy_topic_t topic,
                                                   int round)
{
    return &task->messages[(int)topic - HY_TOPIC_HANDSHAKE + (topic == HY_TOPIC_ROUND ? round : 0)];
}

HY_INLINE hy_graph_message_t hy_coll_task_header(const hy_coll_task_t *task, hy_topic_t topic)
{
    hy_graph_message_t message = task->own;

    message.topic = (uint8_t)topic;
    return message;
}

#endif
