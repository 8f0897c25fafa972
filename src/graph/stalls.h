/* What a graph that cannot go on says of itself in the bulletin. */
#ifndef HY_GRAPH_STALLS_H
#define HY_GRAPH_STALLS_H

#include "graph/state.h"

/*
 * Under the scheduler's lock: posts its first vertex that awaits a word, and the first collective.
 */
void hy_graph_post_stall(const hy_graph_t *graph);

#endif
