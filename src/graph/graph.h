/* Asynchronous graphs, as the API sees them. */
#ifndef HY_GRAPH_GRAPH_H
#define HY_GRAPH_GRAPH_H

#include "graph/build.h"
#include "graph/dot.h"
#include "graph/launch.h"
#include "graph/lifecycle.h"

typedef hy_vertex_params_t hy_blueprint_t;

#endif
