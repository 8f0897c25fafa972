/*
 * A collective task is the state of one collective vertex. The vertex goes through a list of
 * phases, and its task stores the messages that arrive early.
 *
 * Each task sends a handshake to the member on its right, and waits for one from its left. This
 * detects members whose collectives differ, even if their trees would never exchange a message.
 */
#ifndef HY_GRAPH_COLL_TASK_H
#define HY_GRAPH_COLL_TASK_H

#include "coll/elements.h"
#include "graph/control_channel.h"

/*
 * Acks are only counted. A task stores one handshake, one broadcast message from its parent, and
 * one message for each round.
 */
typedef enum { HY_TOPIC_ACK, HY_TOPIC_HANDSHAKE, HY_TOPIC_BROADCAST, HY_TOPIC_ROUND } hy_topic_t;

typedef struct hy_coll_task {
    hy_graph_message_t own; /* The header of each message that the task sends. */
    hy_arithmetic_t arithmetic;

    /* These three belong to the launch that `own` names. */
    uint64_t arrived; /* One bit for each element of `messages`. */
    int acks;
    bool is_suspended;

    int round; /* The progress within the current phase. */

    char *dest;
    const char *source;   /* Where this PE's data currently is. */
    size_t reduced_bytes; /* The progress through the array that is being reduced. */
    _Alignas(16) char eager_data[HY_GRAPH_EAGER_BYTES];
    char *scratch; /* Holds two chunks of a reduction. */
    size_t chunk_bytes;

    hy_graph_message_t messages[];
} hy_coll_task_t;

void hy_coll_task_new(hy_vertex_t *vertex, uint32_t number, shmemx_type_t type,
                      hy_arithmetic_t arithmetic);
void hy_coll_task_free(hy_coll_task_t *task);

/* Steps through `phases`, which end with NULL. The first must set `bytes` and `root` in `own`. */
int hy_coll_task_step(hy_vertex_t *vertex, hy_step_t *const *phases, hy_reason_t *why);

/* These are phases. The barrier completes once all members have sent their handshakes. */
hy_step_t hy_coll_task_send_handshake, hy_coll_task_await_handshake, hy_coll_task_barrier;

/* A sync vertex consists of these phases alone. */
hy_step_t hy_step_sync;

/* Makes ready the vertices that have received a message, or a credit to send one. */
void hy_coll_tasks_poll(hy_graph_t *graph);

/* Is pending until the message has arrived. It fails if the sender's collective differs. */
int hy_coll_task_receive(hy_vertex_t *vertex, hy_topic_t topic, int round, hy_reason_t *why);

/* Is pending until any message arrives for the task. */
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
