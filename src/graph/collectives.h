/*
 * Collective vertices. Each checks its arguments and is then posted. Once all members have posted
 * it, negotiation.h runs it by the library's ordinary collectives.
 */
#ifndef HY_GRAPH_COLLECTIVES_H
#define HY_GRAPH_COLLECTIVES_H

#include "graph/state.h"

/* What all members must agree on. It has no padding, and fits a sync slot. */
typedef struct {
    uint64_t bytes;
    uint32_t root; /* For an allocation, its place in the arena. */
    uint8_t kind, type;
    uint16_t op;
} hy_collective_description_t;

hy_step_t hy_step_broadcast, hy_step_reduce, hy_step_sync;

/* Is pending until all members have posted the vertex and it has run. Then it returns 0. */
int hy_collective_post(hy_vertex_t *vertex);

/* These take a posted vertex. Running it is collective, in a task, and makes it ready. */
hy_collective_description_t hy_collective_describe(const hy_vertex_t *vertex);
void hy_collective_run(hy_vertex_t *vertex);

/* Returns words such as "a sync". */
hy_name_t hy_collective_name(hy_collective_description_t description);

#endif
