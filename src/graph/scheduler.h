/*
 * The scheduler gives turns to all of a PE's graphs, under one lock. Whoever has time drives it: a
 * caller that waits for a graph, and else the background thread or, without one, any wait.
 */
#ifndef HY_GRAPH_SCHEDULER_H
#define HY_GRAPH_SCHEDULER_H

#include "graph/state.h"

/* For each graph that is made. Removing is for one whose launches have ended. */
void hy_scheduler_add_graph(const char *call);
void hy_scheduler_remove_graph(hy_graph_t *graph);

/* When no graph runs. Another graph starts it again. */
void hy_scheduler_stop_threads(const char *call);

bool hy_scheduler_has_thread(void);

void hy_scheduler_enter(void);
void hy_scheduler_leave(void);

/* Under the lock: the graph has something to run. */
void hy_scheduler_enlist(hy_graph_t *graph);

/* Under the lock: gives the graph one turn, and returns whether anything happened. */
bool hy_scheduler_advance(hy_graph_t *graph);

/* Under the lock: whether any graph needs turns. */
bool hy_scheduler_has_work(void);

/* The program asks about this graph, so the next turn is to include it. */
void hy_scheduler_prefer(hy_graph_t *graph);

/* After a launch. Without the thread it takes a turn. */
void hy_scheduler_nudge(void);

/* Where the program is likely to compute, if it has a spare core. Else -1. */
int hy_scheduler_launchers_processor(void);

/* Drives the scheduler for `graph` until `is_over`. The thread rests meanwhile. */
void hy_scheduler_drive(const char *call, hy_graph_t *graph, bool (*is_over)(const void *argument),
                        const void *argument);

#endif
