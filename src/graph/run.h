/* Running one graph's launches, under the scheduler's lock. */
#ifndef HY_GRAPH_RUN_H
#define HY_GRAPH_RUN_H

#include "graph/state.h"

/* One turn. Returns whether anything happened. */
bool hy_run_advance(hy_graph_t *graph);

/* Takes the next step of a vertex whose chore is done. A turn must follow. */
void hy_run_resume(hy_vertex_t *vertex);

/* Whether a turn may find work. If not, only a helper or another launch can change that. */
HY_INLINE bool hy_run_needs_turns(const hy_graph_t *graph)
{
    if (!graph->current)
        return hy_graph_awaits_replays(graph) || !STAILQ_EMPTY(&graph->launches);
    return !STAILQ_EMPTY(&graph->ready) || graph->moving > 0 ||
           ((graph->waiting > 0 || graph->roots_left > 0) && !graph->failure.code);
}

#endif
