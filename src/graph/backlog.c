#include "graph/backlog.h"

#include <stdlib.h>

hy_backlog_t hy_backlogs[HY_BACKLOGS] = {TAILQ_HEAD_INITIALIZER(hy_backlogs[0]),
                                         TAILQ_HEAD_INITIALIZER(hy_backlogs[1]),
                                         TAILQ_HEAD_INITIALIZER(hy_backlogs[2])};

hy_vertex_t *hy_backlog_merge(hy_vertex_t *one, hy_vertex_t *other)
{
    hy_vertex_t *root, **link = &root;

    while (one && other) {
        hy_vertex_t *least = one->order < other->order ? one : other;

        other = least == one ? other : one;
        one = least->right;
        least->right = least->left;
        *link = least;
        link = &least->left;
    }
    *link = one ? one : other;
    return root;
}

void hy_backlog_drop_graph(hy_backlog_id_t id, hy_graph_t *graph)
{
    hy_backlog_entry_t *entry = &graph->backlogs[id];

    if (entry->heap)
        TAILQ_REMOVE(&hy_backlogs[id], entry, in_backlog);
    entry->heap = NULL;
}

static bool needs_order(const hy_vertex_t *vertex)
{
    return hy_kinds[vertex->kind].is_blocking || vertex->kind == HY_VERTEX_ALLOC_PRIVATE;
}

/* There is nothing to choose in a graph that is one chain, or has only one vertex to order. */
static bool order_matters(const hy_graph_t *graph)
{
    uint32_t ordered = 0;
    bool branches = graph->roots.count > 1;

    for (uint32_t i = 0; i < graph->vertices.count; i++) {
        ordered += needs_order(&graph->vertices.items[i]);
        branches |= graph->vertices.items[i].nedges > 1;
    }
    return ordered > 1 && branches;
}

/*
 * A depth-first search goes backwards from each sink, and numbers a vertex after all of its
 * dependencies. So the vertices of a chain get adjacent numbers, in whatever order the program
 * added them.
 */
void hy_backlog_assign_order(const char *call, hy_graph_t *graph)
{
    const uint32_t count = graph->vertices.count;
    hy_vertex_t *vertices = graph->vertices.items;

    if (!order_matters(graph))
        return;

    struct {
        uint32_t next_edge, end_edge, parent;
        bool is_seen;
    } *search = hy_allocate(call, count, sizeof *search);
    for (uint32_t i = 0, edges = 0; i < count; i++) {
        search[i].next_edge = edges;
        search[i].end_edge = edges += vertices[i].ninputs;
        search[i].parent = HY_NO_INDEX;
    }
    for (uint32_t sink = 0, order = 0; sink < count; sink++) {
        for (uint32_t at = vertices[sink].nedges == 0 ? sink : HY_NO_INDEX; at != HY_NO_INDEX;) {
            if (search[at].next_edge == search[at].end_edge) {
                if (needs_order(&vertices[at]))
                    vertices[at].order = order++;
                at = search[at].parent;
                continue;
            }

            const uint32_t source = graph->edges.items[search[at].next_edge++].source;
            if (!search[source].is_seen) {
                search[source].is_seen = true;
                search[source].parent = at;
                at = source;
            }
        }
    }
    free(search);
}
