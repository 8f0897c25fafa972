/*
 * The control channel carries messages between the members of a graph. Each member has a ring
 * buffer to the members at distances of 2^round on its right and on its left, which is all that
 * binomial trees and dissemination need. So the channel's symmetric memory does not depend on the
 * vertices, which are not yet known when it is allocated.
 */
#ifndef HY_GRAPH_CONTROL_CHANNEL_H
#define HY_GRAPH_CONTROL_CHANNEL_H

#include "graph/state.h"

enum { HY_GRAPH_EAGER_BYTES = 24 };

typedef struct {
    uint64_t launch;
    union {
        uint32_t collective; /* Its index among the graph's collectives. */
        int sender;          /* Replaces it once the message has been delivered. */
    };
    uint8_t topic;

    /* The collective as the sender sees it, which the receiver compares with its own. */
    uint8_t kind, type, op;
    uint64_t bytes;
    uint32_t root;

    /* The member that has the data at `location`. Eager data is in `data`. */
    int owner;
    union {
        hy_sym_offset_t location;
        char data[HY_GRAPH_EAGER_BYTES];
    };
} hy_graph_message_t;

typedef enum { HY_RIGHTWARDS, HY_LEFTWARDS } hy_ring_direction_t;

/* Opening is collective. Closing is local, and must wait until no member sends any more. */
bool hy_control_channel_open(const char *call, hy_team_t *team, hy_graph_t *graph);
void hy_control_channel_close(const char *call, hy_graph_t *graph);

/* Returns the least number of rounds whose distances reach all members. */
int hy_control_channel_rounds(const hy_graph_t *graph);

/* Returns a number that is the same on all members, and differs from that of their other graphs. */
uint64_t hy_control_channel_id(const hy_graph_t *graph);

/* If the ring is full, this is pending, and the vertex is made ready when a credit arrives. */
int hy_control_channel_send(hy_vertex_t *vertex, int round, hy_ring_direction_t direction,
                            const hy_graph_message_t *message);

/* Delivers the messages of the current launch, and drops older ones. */
typedef void hy_graph_message_handler_t(hy_graph_t *graph, int round, int sender,
                                        const hy_graph_message_t *message);
void hy_control_channel_poll(hy_graph_t *graph, hy_graph_message_handler_t *deliver);

/* Drops the vertices that wait for credits, after a failed launch. */
void hy_control_channel_drop_senders(hy_graph_t *graph);

/* ---- Detecting waits that cannot end ---- */

/* The first is sent when the graph is frozen, the second when it will not be launched again. */
void hy_control_channel_send_collective_count(const char *call, const hy_graph_t *graph);
void hy_control_channel_send_launch_count(const char *call, const hy_graph_t *graph);

/*
 * Reports that the current launch has failed here. On return, every member that may read this PE's
 * buffers can see that. `is_relayed` means that the failure began on another member.
 */
void hy_control_channel_send_failure(const char *call, const hy_graph_t *graph, bool is_relayed);

/*
 * These return 0, or the error for a vertex that waits for peers. The first checks only for their
 * failures. The second also compares the counts of collectives and launches.
 */
int hy_control_channel_check_failure(const hy_graph_t *graph, hy_reason_t *why);
int hy_control_channel_check_peers(const hy_graph_t *graph, hy_reason_t *why);

/* Waits until all that this PE has sent has arrived. */
void hy_control_channel_quiet(const char *call);

#endif
