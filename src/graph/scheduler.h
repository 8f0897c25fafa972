/*
 * The scheduler gives bounded turns to all of a PE's graphs, under one lock. A caller that waits
 * for a graph drives it. Otherwise the background thread does or, if there is none, any call that
 * waits.
 */
#ifndef HY_GRAPH_SCHEDULER_H
#define HY_GRAPH_SCHEDULER_H

#include "graph/state.h"

/* Every graph is added when it is created. It may be removed once its launches have ended. */
void hy_scheduler_add_graph(const char *call);
void hy_scheduler_remove_graph(hy_graph_t *graph);

/* No graph may be running. Adding another graph starts the threads again. */
void hy_scheduler_stop_threads(const char *call);

bool hy_scheduler_has_thread(void);

/* Makes the next turn include this graph, because the program is querying it. */
void hy_scheduler_prefer(hy_graph_t *graph);

/* Follows each submission. It wakes the background thread or, if there is none, runs one turn. */
void hy_scheduler_notify(void);

/* Drives the scheduler for `graph` until `is_done`. The background thread sleeps meanwhile. */
void hy_scheduler_drive(const char *call, hy_graph_t *graph, bool (*is_done)(const void *argument),
                        const void *argument);

#endif
