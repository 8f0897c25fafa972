/* Runs the launches of one graph. The caller holds the scheduler's lock. */
#ifndef HY_GRAPH_RUN_H
#define HY_GRAPH_RUN_H

#include "graph/state.h"

/*
 * Gives the graph one turn, and leaves it in the run queue only if it needs more. Returns whether
 * anything happened.
 */
bool hy_run_turn(hy_graph_t *graph);

/* Takes the next step of a vertex whose blocking task has finished. A turn must follow. */
void hy_run_resume(hy_vertex_t *vertex);

#endif
