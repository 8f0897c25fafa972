/*
 * What the members of a graph tell each other. Notes travel in rings to the members at distances of
 * 2^round to the right and to the left, which is all that trees and dissemination need. So a
 * graph's symmetric memory does not depend on its nodes, which are not known when it is taken.
 */
#ifndef HY_GRAPH_CONTROL_CHANNEL_H
#define HY_GRAPH_CONTROL_CHANNEL_H

#include "graph/state.h"

enum { HY_GRAPH_EAGER_BYTES = 24 };

typedef struct {
    uint64_t launch;
    union {
        uint32_t collective; /* Its number among the graph's. */
        int sender;          /* In its place, once the note has been collected. */
    };
    uint8_t topic;

    /* What the sender takes the collective to be. */
    uint8_t kind, type, op;
    uint64_t bytes;
    uint32_t root;

    int owner; /* The member that has the data at `location`, unless they are few enough for
                * `data`.
                */
    union {
        hy_sym_offset_t location;
        char data[HY_GRAPH_EAGER_BYTES];
    };
} hy_graph_message_t;

typedef enum { HY_RIGHTWARDS, HY_LEFTWARDS } hy_ring_direction_t;

/* Collective. It is closed locally, when no member sends any more. */
bool hy_control_channel_open(const char *call, hy_team_t *team, hy_graph_t *graph);
void hy_control_channel_close(const char *call, hy_graph_t *graph);

/* The least number of rounds whose distances reach all members. */
int hy_control_channel_rounds(const hy_graph_t *graph);

/* The same on all members, and unlike that of their other graphs. */
uint64_t hy_control_channel_id(const hy_graph_t *graph);

/* If the ring is full, this is pending, and the vertex is made ready when there is room. */
int hy_control_channel_send(hy_vertex_t *vertex, int round, hy_ring_direction_t direction,
                            const hy_graph_message_t *message);

/* Hands over the notes of the current launch, and drops older ones. */
typedef void hy_graph_message_handler_t(hy_graph_t *graph, int round, int sender,
                                        const hy_graph_message_t *message);
void hy_control_channel_poll(hy_graph_t *graph, hy_graph_message_handler_t *deliver);

/* After a failed launch. */
void hy_control_channel_drop_senders(hy_graph_t *graph);

/* ---- So that nobody waits in vain ---- */

/* The graph is frozen, and it will not be launched again. */
void hy_control_channel_send_collective_count(const char *call, const hy_graph_t *graph);
void hy_control_channel_send_launch_count(const char *call, const hy_graph_t *graph);

/* The current launch has failed here. On return, those who may read this PE's buffers know. */
void hy_control_channel_send_failure(const char *call, const hy_graph_t *graph, bool is_relayed);

/* 0, or the error for a vertex that waits for peers. The first only looks for their failures. */
int hy_control_channel_check_failure(const hy_graph_t *graph, hy_reason_t *why);
int hy_control_channel_check_peers(const hy_graph_t *graph, hy_reason_t *why);

/* Waits until all that this PE has sent has arrived. */
void hy_control_channel_quiet(const char *call);

#endif
