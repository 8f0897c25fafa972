/* Adding vertices to a graph, and freezing it. */
#ifndef HY_GRAPH_BUILD_H
#define HY_GRAPH_BUILD_H

#include "graph/state.h"

/* The parameters of a new vertex, as the program passed them. Nothing here has been checked. */
typedef struct {
    hy_vertex_kind_t kind;
    shmemx_val_t after;
    size_t narguments;
    const shmemx_val_t *arguments;
    int option; /* The index, operator, comparison, kind of block or flags. */
    shmemx_type_t type;
    hy_callback_t *callback;
} hy_vertex_params_t;

shmemx_val_t hy_graph_add(shmemx_graph_t handle, const hy_vertex_params_t *vertex_params);
void hy_graph_label(const char *call, shmemx_graph_t handle, shmemx_val_t value, const char *text);

/* The first launch calls this. It finds the roots and sorts the edges by their source. */
void hy_graph_freeze(const char *call, hy_graph_t *graph);

/*
 * Returns the vertex that produces `value`. If there is none, it returns NULL, and `why` refers to
 * the argument as `name`.
 */
hy_vertex_t *hy_graph_producer(hy_graph_t *graph, const char *name, shmemx_val_t value,
                               hy_reason_t *why);

#endif
