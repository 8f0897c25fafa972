/*
 * A graph's control block: symmetric words by which its members learn of failures, and of waits
 * that cannot end. All but the first two functions need the scheduler's lock.
 */
#ifndef HY_GRAPH_CONTROL_H
#define HY_GRAPH_CONTROL_H

#include "graph/state.h"

/*
 * Opening is collective, and gives the graph its duplicate of the team. Closing is local, and must
 * wait until no member communicates any more.
 */
bool hy_control_open(const char *call, hy_team_t *team, hy_graph_t *graph);
void hy_control_close(const char *call, hy_graph_t *graph);

/* Frees what all graphs share. */
void hy_control_stop(const char *call);

/* Returns a number that is the same on all members, and differs from that of their other graphs. */
uint64_t hy_control_id(const hy_graph_t *graph);

/* The first is sent in the first launch, the second when the graph will not be launched again. */
void hy_control_send_collective_count(const char *call, const hy_graph_t *graph);
void hy_control_send_launch_count(const char *call, const hy_graph_t *graph);

/* Waits until those counts have arrived. */
void hy_control_quiet(const char *call, const hy_graph_t *graph);

/* Reports that the current launch has failed here. On return, every member can see that. */
void hy_control_send_failure(const char *call, const hy_graph_t *graph);

/* Whether the current launch has failed on some member, and whether any launch has. */
bool hy_control_has_launch_failed(const hy_graph_t *graph);
bool hy_control_has_any_launch_failed(const hy_graph_t *graph);

/* Returns 0, or the error for a vertex that waits for peers: a failure, or counts that differ. */
int hy_control_check_peers(const hy_graph_t *graph, hy_reason_t *why);

/* Publishes the latest round of negotiation.h in which this PE has an offer that stands. */
void hy_control_set_round(const hy_graph_t *graph, uint64_t round);

/*
 * For a launch that has failed: asks up to `count` members, and returns true if one has no offer in
 * `round`. That member knows of the failure by then, so it will make none for this launch.
 */
bool hy_control_find_absentee(const char *call, const hy_graph_t *graph, uint64_t round,
                              size_t count);

#endif
