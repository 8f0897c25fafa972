/*
 * A queue of vertices of any graphs, in the order that finishes what has been begun: first the
 * launches that it has already served, and within a graph by rank. The scheduler's lock guards it.
 */
#ifndef HY_GRAPH_BACKLOG_H
#define HY_GRAPH_BACKLOG_H

#include "graph/state.h"

/* It lists the graphs that have vertices in it. */
typedef TAILQ_HEAD(, hy_backlog_entry) hy_backlog_t;

extern HY_HIDDEN hy_backlog_t hy_backlogs[HY_BACKLOGS];

/* A graph's vertices are in a skew heap, which needs no memory but two links in each. */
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

/* These two return NULL if it is empty. */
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

/* From now on, the launch goes before those that have not been served. */
HY_INLINE void hy_backlog_mark_served(hy_backlog_id_t id, hy_graph_t *graph)
{
    graph->backlogs[id].served_launch = graph->number;
}

/* Drops all of the graph's vertices. */
void hy_backlog_drop_graph(hy_backlog_id_t id, hy_graph_t *graph);

/* Gives the vertices their ranks. The edges must still be in the order of their targets. */
void hy_backlog_assign_order(const char *call, hy_graph_t *graph);

#endif
