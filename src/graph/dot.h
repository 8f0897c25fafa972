/* Writes a graph in Graphviz's DOT language. */
#ifndef HY_GRAPH_DOT_H
#define HY_GRAPH_DOT_H

#include "graph/state.h"

#include <stdio.h>

int hy_graph_dot(const char *call, shmemx_graph_t handle, FILE *file);

#endif
