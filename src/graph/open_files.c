#include "graph/open_files.h"

#include "graph/blocking_queue.h"
#include "graph/quota.h"

#include <stdlib.h>
#include <string.h>

/* For each descriptor, the vertex that has opened it, or NULL. The scheduler's lock guards it. */
static hy_vertex_t **openers;
static size_t nopeners;

static void track_open_file(hy_vertex_t *vertex)
{
    hy_graph_t *graph = vertex->graph;

    if (vertex->value >= nopeners) {
        const size_t count = 2 * vertex->value + 1;
        hy_vertex_t **more = hy_allocate(hy_vertex_call(vertex), count, sizeof(hy_vertex_t *));

        if (openers)
            memcpy(more, openers, nopeners * sizeof(hy_vertex_t *));
        free(openers);
        openers = more;
        nopeners = count;
    }
    openers[vertex->value] = vertex;
    vertex->is_held = true;
    vertex->next_open = graph->opens;
    graph->opens = vertex;
    graph->open_files++;
}

void hy_open_files_reset(void)
{
    free(openers);
    openers = NULL;
    nopeners = 0;
}

static int step_with_descriptor(hy_vertex_t *vertex, hy_reason_t *why)
{
    return vertex->step > 0 || hy_quota_acquire(HY_DESCRIPTORS, vertex)
               ? hy_step_offload(vertex, why)
               : SHMEMX_PENDING;
}

int hy_step_open(hy_vertex_t *vertex, hy_reason_t *why)
{
    const int code = step_with_descriptor(vertex, why);

    if (code == 0)
        track_open_file(vertex);
    return code;
}

/* Returns the graph's vertex that opened the file, or NULL if there is none. */
static hy_vertex_t *untrack_open_file(hy_graph_t *graph, uint64_t file)
{
    hy_vertex_t *opener = file < nopeners ? openers[file] : NULL;

    if (!opener || opener->graph != graph)
        return NULL;
    openers[file] = NULL;
    opener->is_held = false;
    graph->open_files--;
    return opener;
}

/* The file is untracked first, because another open may get its number as soon as it is closed. */
int hy_step_close(hy_vertex_t *vertex, hy_reason_t *why)
{
    if (vertex->step == 0)
        vertex->opener = untrack_open_file(vertex->graph, hy_vertex_arguments(vertex)[0]);
    else if (vertex->opener)
        hy_quota_release(HY_DESCRIPTORS, vertex->opener);
    return hy_step_offload(vertex, why);
}

/* The vertex takes over the list of open vertices whose files are still open. */
int hy_step_close_remaining(hy_vertex_t *vertex, hy_reason_t *why)
{
    hy_graph_t *graph = vertex->graph;

    vertex->next_open = NULL;
    for (hy_vertex_t *open; (open = graph->opens);) {
        graph->opens = open->next_open;
        if (!open->is_held)
            continue;
        (void)untrack_open_file(graph, open->value);
        open->next_open = vertex->next_open;
        vertex->next_open = open;
    }
    graph->open_files = 0;
    return hy_step_offload(vertex, why);
}

int hy_step_rename(hy_vertex_t *vertex, hy_reason_t *why)
{
    const int code = step_with_descriptor(vertex, why);

    if (code == 0)
        hy_quota_release(HY_DESCRIPTORS, vertex);
    return code;
}
