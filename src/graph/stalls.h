/* The wait records that a stalled graph posts in the status table. */
#ifndef HY_GRAPH_STALLS_H
#define HY_GRAPH_STALLS_H

#include "graph/state.h"

/*
 * Posts records for the graph's first pending wait_until and its first running collective. The
 * caller holds the scheduler's lock.
 */
void hy_graph_post_stall(const hy_graph_t *graph);

#endif
