#include "graph/backlog.h"

#include "graph/kinds.h"

#include <stdlib.h>

hy_backlog_t hy_backlogs[HY_BACKLOGS] = {TAILQ_HEAD_INITIALIZER(hy_backlogs[0]),
                                         TAILQ_HEAD_INITIALIZER(hy_backlogs[1]),
                                         TAILQ_HEAD_INITIALIZER(hy_backlogs[2])};

hy_vertex_t *hy_backlog_merge(hy_vertex_t *one, hy_vertex_t *other)
{
    hy_vertex_t *root, **link = &root;

    while (one && other) {
        hy_vertex_t *least = one->rank < other->rank ? one : other;

        other = least == one ? other : one;
        one = least->right;
        least->right = least->left;
        *link = least;
        link = &least->left;
    }
    *link = one ? one : other;
    return root;
}

void hy_backlog_forget(hy_backlog_id_t id, hy_graph_t *graph)
{
    hy_backlog_entry_t *entry = &graph->backlogs[id];

    if (entry->heap)
        TAILQ_REMOVE(&hy_backlogs[id], entry, in_backlog);
    entry->heap = NULL;
}

static bool needs_rank(const hy_vertex_t *vertex)
{
    return hy_kinds[vertex->kind].chore || vertex->kind == HY_VERTEX_ALLOC_PRIVATE;
}

/* In a graph that is one line, or has one vertex to rank, the order is given. */
static bool has_choices(const hy_graph_t *graph)
{
    uint32_t ranked = 0;
    bool branches = graph->roots.count > 1;

    for (uint32_t i = 0; i < graph->vertices.count; i++) {
        ranked += needs_rank(&graph->vertices.items[i]);
        branches |= graph->vertices.items[i].nedges > 1;
    }
    return ranked > 1 && branches;
}

/*
 * A depth-first search goes backwards from each vertex that nothing follows, and ranks a vertex
 * after all that it needs. So a chain's ranks are adjacent, in whatever order the program made it.
 */
void hy_backlog_rank(const char *call, hy_graph_t *graph)
{
    const uint32_t count = graph->vertices.count;
    hy_vertex_t *vertices = graph->vertices.items;

    if (!has_choices(graph))
        return;

    struct {
        uint32_t next_edge, end_edge, parent;
        bool is_seen;
    } *visits = hy_allocate(call, count, sizeof *visits);
    for (uint32_t i = 0, edges = 0; i < count; i++) {
        visits[i].next_edge = edges;
        visits[i].end_edge = edges += vertices[i].ninputs;
        visits[i].parent = HY_NO_INDEX;
    }
    for (uint32_t sink = 0, rank = 0; sink < count; sink++) {
        for (uint32_t at = vertices[sink].nedges == 0 ? sink : HY_NO_INDEX; at != HY_NO_INDEX;) {
            if (visits[at].next_edge == visits[at].end_edge) {
                if (needs_rank(&vertices[at]))
                    vertices[at].rank = rank++;
                at = visits[at].parent;
                continue;
            }

            const uint32_t source = graph->edges.items[visits[at].next_edge++].source;
            if (!visits[source].is_seen) {
                visits[source].is_seen = true;
                visits[source].parent = at;
                at = source;
            }
        }
    }
    free(visits);
}
