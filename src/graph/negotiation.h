/*
 * Members post a graph's collective vertices in any order, but a team's collectives must be called
 * in one order. So the members negotiate, as Horovod's do, in a task on the graph's team. In each
 * round every member offers some consecutive vertices that it has posted. If all offers are the
 * same, every member runs those vertices, even if its launch fails meanwhile.
 *
 * A member whose launch has failed withdraws its offer once it knows that another member will make
 * none. Its task stays suspended in that round, which then matches nothing. A later launch resumes
 * it, or else closing does.
 *
 * All of these need the scheduler's lock.
 */
#ifndef HY_GRAPH_NEGOTIATION_H
#define HY_GRAPH_NEGOTIATION_H

#include "graph/state.h"

/* Polls the graph's task, or starts one for the posted vertices. It counts the turn's steps. */
void hy_negotiation_progress(hy_graph_t *graph);

/* Whether other members may rely on this one, so that its launch cannot end yet. */
HY_INLINE bool hy_negotiation_is_bound(const hy_graph_t *graph)
{
    return graph->negotiation.state != HY_NO_OFFER;
}

/*
 * Collective, after a barrier that follows all launches: ends the rounds that failed launches have
 * left open. It is polled until it returns true.
 */
bool hy_negotiation_try_close(hy_graph_t *graph);

/* Frees what all graphs share. */
void hy_negotiation_stop(const char *call);

#endif
