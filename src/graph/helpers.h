/* Threads for the chores that may take long: files and callbacks. The scheduler's lock guards them.
 */
#ifndef HY_GRAPH_HELPERS_H
#define HY_GRAPH_HELPERS_H

#include "graph/kinds.h"

/* Leaves the vertex's chore to a helper, and is pending until that is done. */
hy_step_t hy_step_by_helper;

/* Calls a helper, if there are chores that none is looking after. */
void hy_helpers_staff(void);

/* Whether a helper has anything to do. It needs no lock. */
bool hy_helpers_are_busy(void);

/* The graph for which this thread is doing a chore, or NULL. It needs no lock. */
const hy_graph_t *hy_helper_graph(void);

/* Without the lock, when there are no chores. */
void hy_helpers_dismiss(const char *call);

#endif
