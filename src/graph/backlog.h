/*
 * A backlog is a priority queue of vertices from any graphs. Its order finishes chains that have
 * begun before it starts others: launches that it has already served come first, and within a graph
 * the vertices come in depth-first order. The scheduler's lock guards all backlogs.
 */
#ifndef HY_GRAPH_BACKLOG_H
#define HY_GRAPH_BACKLOG_H

#include "graph/state.h"

/* A backlog lists the graphs that have vertices in it. */
typedef TAILQ_HEAD(, hy_backlog_entry) hy_backlog_t;

extern HY_HIDDEN hy_backlog_t hy_backlogs[HY_BACKLOGS];

/* Merges two skew heaps. A graph's vertices form one, which needs only two pointers in each. */
hy_vertex_t *hy_backlog_merge(hy_vertex_t *one, hy_vertex_t *other);

HY_INLINE void hy_backlog_add(hy_backlog_id_t id, hy_vertex_t *vertex)
{
    hy_backlog_entry_t *entry = &vertex->graph->backlogs[id];

    if (!entry->heap && entry->served_launch == vertex->graph->number)
        TAILQ_INSERT_HEAD(&hy_backlogs[id], entry, in_backlog);
    else if (!entry->heap)
        TAILQ_INSERT_TAIL(&hy_backlogs[id], entry, in_backlog);
    vertex->left = vertex->right = NULL;
    entry->heap = entry->heap ? hy_backlog_merge(entry->heap, vertex) : vertex;
}

/* These two return NULL if the backlog is empty. */
HY_INLINE hy_vertex_t *hy_backlog_first(hy_backlog_id_t id)
{
    return TAILQ_EMPTY(&hy_backlogs[id]) ? NULL : TAILQ_FIRST(&hy_backlogs[id])->heap;
}

HY_INLINE hy_vertex_t *hy_backlog_take(hy_backlog_id_t id)
{
    hy_backlog_entry_t *entry = TAILQ_FIRST(&hy_backlogs[id]);

    if (!entry)
        return NULL;

    hy_vertex_t *first = entry->heap;
    entry->heap = first->right ? hy_backlog_merge(first->left, first->right) : first->left;
    if (!entry->heap)
        TAILQ_REMOVE(&hy_backlogs[id], entry, in_backlog);
    return first;
}

/* Gives the graph's current launch priority over launches that have not been served. */
HY_INLINE void hy_backlog_mark_served(hy_backlog_id_t id, hy_graph_t *graph)
{
    graph->backlogs[id].served_launch = graph->number;
}

/* Removes all of the graph's vertices from the backlog. */
void hy_backlog_drop_graph(hy_backlog_id_t id, hy_graph_t *graph);

/* Assigns the depth-first order. The edges must still be sorted by their targets. */
void hy_backlog_assign_order(const char *call, hy_graph_t *graph);

#endif
