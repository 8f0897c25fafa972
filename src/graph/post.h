/*
 * What the members of a graph tell each other. Notes travel in rings to the members at distances of
 * 2^round to the right and to the left, which is all that trees and dissemination need. So a
 * graph's symmetric memory does not depend on its nodes, which are not known when it is taken.
 */
#ifndef HY_GRAPH_POST_H
#define HY_GRAPH_POST_H

#include "graph/state.h"

enum { HY_NOTE_DATA_BYTES = 24 };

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

    int holder; /* The member that has the data at `location`, unless they are few enough for
                 * `data`.
                 */
    union {
        hy_sym_offset_t location;
        char data[HY_NOTE_DATA_BYTES];
    };
} hy_note_t;

typedef enum { HY_RIGHTWARDS, HY_LEFTWARDS } hy_way_round_t;

/* Collective. It is closed locally, when no member sends any more. */
bool hy_post_open(const char *call, hy_team_t *team, hy_graph_t *graph);
void hy_post_close(const char *call, hy_graph_t *graph);

/* The least number of rounds whose distances reach all members. */
int hy_post_rounds(const hy_graph_t *graph);

/* The same on all members, and unlike that of their other graphs. */
uint64_t hy_post_address(const hy_graph_t *graph);

/* If the ring is full, this is pending, and the vertex is made ready when there is room. */
int hy_post_send(hy_vertex_t *vertex, int round, hy_way_round_t direction, const hy_note_t *note);

/* Hands over the notes of the current launch, and drops older ones. */
typedef void hy_addressee_t(hy_graph_t *graph, int round, int sender, const hy_note_t *note);
void hy_post_collect(hy_graph_t *graph, hy_addressee_t *deliver);

/* After a failed launch. */
void hy_post_forget_senders(hy_graph_t *graph);

/* ---- So that nobody waits in vain ---- */

/* The graph is frozen, and it will not be launched again. */
void hy_post_announce(const char *call, const hy_graph_t *graph);
void hy_post_say_farewell(const char *call, const hy_graph_t *graph);

/* The current launch has failed here. On return, those who may read this PE's buffers know. */
void hy_post_tell_of_failure(const char *call, const hy_graph_t *graph, bool was_told);

/* 0, or the error for a vertex that waits for peers. The first only looks for their failures. */
int hy_post_peer_failure(const hy_graph_t *graph, hy_reason_t *why);
int hy_post_trouble(const hy_graph_t *graph, hy_reason_t *why);

/* Waits until all that this PE has sent has arrived. */
void hy_post_complete(const char *call);

#endif
