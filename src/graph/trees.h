/* Broadcast and reduce vertices. */
#ifndef HY_GRAPH_TREES_H
#define HY_GRAPH_TREES_H

#include "graph/state.h"

hy_step_t hy_step_broadcast, hy_step_reduce;

#endif
