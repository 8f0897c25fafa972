/*
 * Where the program leaves launches for the scheduler, which may be in the middle of a long turn.
 */
#ifndef HY_GRAPH_SUBMISSION_H
#define HY_GRAPH_SUBMISSION_H

#include "graph/state.h"

/* A record with a copy of `params`. It is an old one, unless all those are in use. */
hy_graph_launch_t *hy_submission_prepare(const char *call, hy_graph_t *graph,
                                         const uint64_t *params);

/* This also ends the launch's activity, unless a stream has yet to be released. */
void hy_submission_recycle(hy_graph_launch_t *launch);

void hy_submission_enqueue(const char *call, hy_graph_launch_t *launch);
bool hy_submission_has_launches(void);

/*
 * From a beginning to its end, the checks for deadlock know that more than the program's threads
 * can end a wait. Leaving a launch is a beginning. The end must follow all of the activity's
 * effects.
 */
void hy_submission_begin_activity(const char *call);
void hy_submission_end_activity(const char *call);

/* Moves them all to the end of `launches`. */
void hy_submission_dequeue_all(hy_launches_t *launches);

#endif
