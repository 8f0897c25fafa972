/* Vertices that allocate and free blocks of memory. */
#ifndef HY_GRAPH_BLOCKS_H
#define HY_GRAPH_BLOCKS_H

#include "graph/state.h"

hy_step_t hy_step_alloc_private, hy_step_alloc_symmetric, hy_step_free;

/* Sets up the allocator of the graph's arena. */
void hy_blocks_open(const char *call, hy_graph_t *graph, size_t arena_bytes);

/* Releases the symmetric blocks that the previous launch did not free. */
void hy_blocks_empty_arena(hy_graph_t *graph);

/* Returns the size of an arena that holds blocks of `bytes` in all. */
size_t hy_arena_bytes(shmemx_space_t space, size_t bytes);

#endif
