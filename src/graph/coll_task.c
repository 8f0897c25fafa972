#include "graph/coll_task.h"

#include <inttypes.h>
#include <stdlib.h>

void hy_coll_task_new(hy_vertex_t *vertex, uint32_t number, shmemx_type_t type,
                      hy_arithmetic_t arithmetic)
{
    const size_t messages =
        HY_TOPIC_ROUND - HY_TOPIC_HANDSHAKE + (size_t)hy_control_channel_rounds(vertex->graph);

    vertex->coll_task = hy_allocate(hy_vertex_call(vertex), 1,
                                    sizeof(hy_coll_task_t) + messages * sizeof(hy_graph_message_t));
    vertex->coll_task->arithmetic = arithmetic;
    vertex->coll_task->own.collective = number;
    vertex->coll_task->own.kind = vertex->kind;
    vertex->coll_task->own.type = (uint8_t)type;
    vertex->coll_task->own.op = (uint8_t)vertex->option;
}

void hy_coll_task_free(hy_coll_task_t *task)
{
    free(task->scratch);
    free(task);
}

static hy_coll_task_t *task_for_launch(const hy_vertex_t *vertex)
{
    hy_coll_task_t *task = vertex->coll_task;

    if (task->own.launch != vertex->graph->number) {
        task->own.launch = vertex->graph->number;
        task->arrived = 0;
        task->acks = 0;
        task->is_suspended = false;
    }
    return task;
}

static uint64_t bit_of(const hy_coll_task_t *task, const hy_graph_message_t *message)
{
    return (uint64_t)1 << (message - task->messages);
}

/* A member that has more collectives than this one detects that itself. */
static void deliver(hy_graph_t *graph, int round, int sender, const hy_graph_message_t *message)
{
    if (message->collective >= graph->collectives.count)
        return;

    hy_vertex_t *vertex = &graph->vertices.items[graph->collectives.items[message->collective]];
    hy_coll_task_t *task = task_for_launch(vertex);

    if (message->topic == HY_TOPIC_ACK) {
        task->acks++;
    } else {
        hy_graph_message_t *stored = hy_coll_task_message(task, message->topic, round);

        *stored = *message;
        stored->sender = sender;
        task->arrived |= bit_of(task, stored);
    }
    if (task->is_suspended) {
        task->is_suspended = false;
        graph->waiting--;
        hy_vertex_make_ready(vertex);
    }
}

void hy_coll_tasks_poll(hy_graph_t *graph)
{
    hy_control_channel_poll(graph, deliver);
}

int hy_coll_task_suspend(hy_vertex_t *vertex)
{
    vertex->coll_task->is_suspended = true;
    vertex->graph->waiting++;
    return SHMEMX_PENDING;
}

enum { DESCRIPTION_BYTES = 100 };

static void describe(const hy_graph_message_t *message, char text[DESCRIPTION_BYTES])
{
    if (message->kind == HY_VERTEX_BROADCAST)
        snprintf(text, DESCRIPTION_BYTES, "a broadcast of %" PRIu64 " bytes from root %" PRIu32,
                 message->bytes, message->root);
    else if (message->kind == HY_VERTEX_REDUCE)
        snprintf(text, DESCRIPTION_BYTES,
                 "a reduction of %" PRIu64 " bytes with type %d and operator %d", message->bytes,
                 message->type, message->op);
    else if (message->kind == HY_VERTEX_ALLOC_SYMMETRIC)
        snprintf(text, DESCRIPTION_BYTES,
                 "an allocation of %" PRIu64 " bytes, at unit %" PRIu32 " of the arena",
                 message->bytes, message->root);
    else
        snprintf(text, DESCRIPTION_BYTES, "a sync");
}

static int compare(const hy_vertex_t *vertex, const hy_graph_message_t *theirs, hy_reason_t *why)
{
    const hy_graph_message_t *own = &vertex->coll_task->own;
    char here[DESCRIPTION_BYTES], there[DESCRIPTION_BYTES];

    if (HY_LIKELY(theirs->kind == own->kind && theirs->type == own->type && theirs->op == own->op &&
                  theirs->bytes == own->bytes && theirs->root == own->root))
        return 0;
    describe(own, here);
    describe(theirs, there);
    hy_fail(why,
            "it is %s, but on PE %d %s; give all members the same collective nodes and symmetric "
            "frees, in the same order",
            here, hy_graph_job_pe(vertex->graph, theirs->sender), there);
    return SHMEMX_ERROR_ARGUMENT;
}

int hy_coll_task_receive(hy_vertex_t *vertex, hy_topic_t topic, int round, hy_reason_t *why)
{
    const hy_graph_message_t *message = hy_coll_task_message(vertex->coll_task, topic, round);

    return vertex->coll_task->arrived & bit_of(vertex->coll_task, message)
               ? compare(vertex, message, why)
               : hy_coll_task_suspend(vertex);
}

int hy_coll_task_step(hy_vertex_t *vertex, hy_step_t *const *phases, hy_reason_t *why)
{
    hy_coll_task_t *task = task_for_launch(vertex);
    const hy_graph_message_t *handshake = hy_coll_task_message(task, HY_TOPIC_HANDSHAKE, 0);

    for (; phases[vertex->step]; vertex->step++, task->round = 0) {
        const bool can_compare = vertex->step > 0 && task->arrived & bit_of(task, handshake);
        int code = can_compare ? compare(vertex, handshake, why) : 0;

        if (code == 0)
            code = phases[vertex->step](vertex, why);
        if (code)
            return code;
    }
    return 0;
}

int hy_coll_task_send_handshake(hy_vertex_t *vertex, hy_reason_t *why)
{
    const hy_graph_message_t message = hy_coll_task_header(vertex->coll_task, HY_TOPIC_HANDSHAKE);

    (void)why;
    return vertex->graph->size > 1 ? hy_control_channel_send(vertex, 0, HY_RIGHTWARDS, &message)
                                   : 0;
}

int hy_coll_task_await_handshake(hy_vertex_t *vertex, hy_reason_t *why)
{
    return vertex->graph->size > 1 ? hy_coll_task_receive(vertex, HY_TOPIC_HANDSHAKE, 0, why) : 0;
}

/*
 * A dissemination barrier whose first round is the handshake. Each further round is a send and a
 * receive, and task->round counts both.
 */
int hy_coll_task_barrier(hy_vertex_t *vertex, hy_reason_t *why)
{
    hy_coll_task_t *task = vertex->coll_task;
    const hy_graph_message_t message = hy_coll_task_header(task, HY_TOPIC_ROUND);
    int code = hy_coll_task_await_handshake(vertex, why);

    while (code == 0 && task->round / 2 + 1 < hy_control_channel_rounds(vertex->graph)) {
        const int round = task->round / 2 + 1;

        code = task->round % 2 == 0
                   ? hy_control_channel_send(vertex, round, HY_RIGHTWARDS, &message)
                   : hy_coll_task_receive(vertex, HY_TOPIC_ROUND, round, why);
        task->round += code == 0;
    }
    return code;
}

int hy_step_sync(hy_vertex_t *vertex, hy_reason_t *why)
{
    static hy_step_t *const phases[] = {hy_coll_task_send_handshake, hy_coll_task_barrier, NULL};

    return hy_coll_task_step(vertex, phases, why);
}
