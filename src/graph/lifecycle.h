/* Creating and destroying graphs. Both calls are collective over the team. */
#ifndef HY_GRAPH_LIFECYCLE_H
#define HY_GRAPH_LIFECYCLE_H

#include "graph/state.h"

int hy_graph_create(const char *call, shmem_team_t team, shmemx_space_t space, size_t arena_bytes,
                    shmemx_graph_t *handle);
void hy_graph_destroy(const char *call, shmemx_graph_t handle);

#endif
