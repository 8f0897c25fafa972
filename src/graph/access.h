/* Vertices for RMA, AMOs and wait_until. */
#ifndef HY_GRAPH_ACCESS_H
#define HY_GRAPH_ACCESS_H

#include "diag/wait_record.h"
#include "graph/state.h"

hy_step_t hy_step_put, hy_step_put_signal, hy_step_get, hy_step_atomic, hy_step_wait_until;

/* Makes ready the wait_until vertices whose conditions hold. */
void hy_graph_poll_word_waits(hy_graph_t *graph);

/* Describes in `record` what a wait_until vertex is waiting for. */
void hy_graph_describe_word_wait(const hy_vertex_t *vertex, hy_wait_record_t *record);

#endif
