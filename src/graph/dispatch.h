/* The functions that run each kind of vertex. */
#ifndef HY_GRAPH_DISPATCH_H
#define HY_GRAPH_DISPATCH_H

#include "graph/state.h"

typedef struct {
    hy_step_t *step;

    /*
     * A worker runs this without the scheduler's lock, if the kind is blocking. It never returns
     * SHMEMX_PENDING.
     */
    hy_step_t *blocking_task;
} hy_dispatch_t;

extern HY_HIDDEN const hy_dispatch_t hy_dispatch[HY_VERTEX_KINDS];

#endif
