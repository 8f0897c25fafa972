/* Non-blocking transfers of a vertex's data. Those that start together are completed together. */
#ifndef HY_GRAPH_TRANSFER_H
#define HY_GRAPH_TRANSFER_H

#include "graph/state.h"
#include "memory/local.h"

/*
 * Cuts `request` down to its next slice, starts that slice, and is pending. The vertex is made
 * ready when the slice is complete, and then calls hy_transfer_is_done.
 */
int hy_transfer_start(hy_vertex_t *vertex, hy_request_t *request);

/* Returns whether all `bytes` have been transferred. If so, it resets the vertex's count. */
HY_INLINE bool hy_transfer_is_done(hy_vertex_t *vertex, size_t bytes)
{
    if (vertex->transferred < bytes)
        return false;
    vertex->transferred = 0;
    return true;
}

/* Completes the intra-node transfers, and pushes the inter-node ones to the network. */
void hy_transfers_flush(void);

/* Makes ready the vertices whose transfers to other nodes are complete. */
void hy_transfers_poll(void);

/* Like hy_try_range, but a range that starts in the graph's arena must also end there. */
bool hy_graph_try_range(const hy_graph_t *graph, const char *name, uint64_t address, size_t bytes,
                        bool may_be_constant, hy_sym_offset_t *location, hy_reason_t *why);

/* ---- Local memory, which may be the GPU's ---- */

void hy_local_read(const char *call, void *on_host, const void *local, size_t bytes);
void hy_local_write(const char *call, void *local, const void *on_host, size_t bytes);

/* Returns the first bytes, up to eight, as an integer. */
uint64_t hy_local_value(const char *call, const void *local, size_t bytes);

#endif
