/* The table that maps handles to live graphs. */
#ifndef HY_GRAPH_HANDLES_H
#define HY_GRAPH_HANDLES_H

#include "graph/state.h"
#include "util/handle.h"

extern HY_HIDDEN hy_handle_table_t hy_graph_handles;

/* Ends the job unless `handle` is live. */
hy_graph_t *hy_graph_of(const char *call, shmemx_graph_t handle);

/* Prints a warning and returns NULL unless `handle` is live. */
hy_graph_t *hy_graph_find(const char *call, shmemx_graph_t handle);

#endif
