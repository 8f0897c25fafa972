/*
 * The submission queue passes launches from the program to the scheduler. It has its own lock, so
 * that launching never waits for a long turn of the scheduler.
 */
#ifndef HY_GRAPH_SUBMISSION_H
#define HY_GRAPH_SUBMISSION_H

#include "graph/state.h"

/* Returns a launch with a copy of `params`. It reuses a finished one if the graph has any. */
hy_graph_launch_t *hy_submission_prepare(const char *call, hy_graph_t *graph,
                                         const uint64_t *params);

/*
 * Keeps a finished launch for reuse. It also ends the launch's activity, unless a stream has yet to
 * be released.
 */
void hy_submission_recycle(hy_graph_launch_t *launch);

void hy_submission_enqueue(const char *call, hy_graph_launch_t *launch);
bool hy_submission_has_launches(void);

/*
 * While an activity lasts, the deadlock detector knows that something other than the program's
 * threads can end a wait. Enqueueing a launch begins an activity. End an activity only after all of
 * its effects.
 */
void hy_submission_begin_activity(const char *call);
void hy_submission_end_activity(const char *call);

/* Moves all queued launches to the tail of `launches`. */
void hy_submission_dequeue_all(hy_launches_t *launches);

#endif
