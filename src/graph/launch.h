/* Launching graphs, and querying their results. */
#ifndef HY_GRAPH_LAUNCH_H
#define HY_GRAPH_LAUNCH_H

#include "graph/state.h"

int hy_graph_launch(const char *call, shmemx_graph_t handle, const uint64_t *params);
int hy_graph_launch_on_stream(const char *call, shmemx_graph_t handle, const uint64_t *params,
                              struct CUstream_st *stream);

int hy_graph_test(const char *call, shmemx_graph_t handle, shmemx_val_t value, uint64_t *result);
int hy_graph_wait(const char *call, shmemx_graph_t handle, shmemx_val_t value, uint64_t *result);
const char *hy_graph_error(const char *call, shmemx_graph_t handle);

/* Waits until all launches so far have ended. */
void hy_graph_await(hy_graph_t *graph);

#endif
