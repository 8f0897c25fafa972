/* The messages for failures, and their effect on a launch. */
#ifndef HY_GRAPH_FAILURE_H
#define HY_GRAPH_FAILURE_H

#include "graph/state.h"
#include "util/system.h"

/* Prints the message, keeps it in `failure`, and returns `code`. */
int hy_failure_raise(hy_failure_t *failure, const char *call, int code, const char *format, ...)
    HY_PRINTF(4);

/* Returns the name for messages, such as "node 3 (its label)". */
hy_name_t hy_vertex_name(const hy_vertex_t *vertex);

/* The caller holds the scheduler's lock. A launch keeps only its first failure. */
void hy_vertex_fail(hy_vertex_t *vertex, int code, const hy_reason_t *why);

#endif
