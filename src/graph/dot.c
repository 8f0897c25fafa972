#include "graph/dot.h"

#include "graph/failure.h"
#include "graph/handles.h"
#include "graph/worker_pool.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The state shown for a vertex that was cancelled when its launch failed. */
enum { STOPPED = HY_STATES };

/* Larger values are most likely addresses. */
#define LARGEST_DECIMAL UINT32_MAX

static const struct {
    const char *name, *colour;
} styles[] = {
    [HY_NOT_STARTED] = {"not started", "white"}, [HY_RUNNING] = {"running", "gold"},
    [HY_DONE] = {"done", "palegreen"},           [HY_FAILED] = {"failed", "salmon"},
    [STOPPED] = {"stopped", "lightgrey"},
};

typedef struct {
    int state;
    uint64_t value;
} snapshot_t;

/* Copies the states, so that a slow file is written without the lock. Returns the launch number. */
static uint64_t snapshot_all(const hy_graph_t *graph, snapshot_t *snapshots)
{
    hy_scheduler_lock();

    const uint64_t launch = graph->number;
    for (uint32_t i = 0; i < graph->vertices.count; i++) {
        const hy_vertex_t *vertex = &graph->vertices.items[i];
        const hy_state_t state = hy_vertex_state(vertex, launch);

        snapshots[i] = (snapshot_t){state == HY_RUNNING && !graph->current ? STOPPED : (int)state,
                                    state == HY_DONE ? vertex->value : 0};
    }
    hy_scheduler_unlock();
    return launch;
}

static void write_escaped(FILE *file, const char *text)
{
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            fputc('\\', file);
        if (*text == '&')
            fputs("&amp;", file);
        else
            fputc((unsigned char)*text < ' ' ? ' ' : *text, file);
    }
}

static void write_vertex(FILE *file, const hy_vertex_t *vertex, snapshot_t snapshot)
{
    const uint32_t index = hy_vertex_index(vertex);

    fprintf(file, "    n%" PRIu32 " [label=\"%" PRIu32 " %s", index, index,
            hy_kind_name(vertex->kind));
    if (vertex->kind == HY_VERTEX_PARAM)
        fprintf(file, " %d", vertex->option);
    if (vertex->label) {
        fputs("\\n", file);
        write_escaped(file, vertex->label);
    }
    fprintf(file, "\\n%s", styles[snapshot.state].name);
    if (snapshot.state == HY_DONE)
        fprintf(file, snapshot.value > LARGEST_DECIMAL ? ": %#" PRIx64 : ": %" PRIu64,
                snapshot.value);
    fprintf(file, "\", fillcolor=%s];\n", styles[snapshot.state].colour);
}

static void write_edge(FILE *file, const hy_graph_t *graph, const hy_edge_t *edge)
{
    const hy_vertex_t *target = &graph->vertices.items[edge->target];
    const uint32_t argument = edge->argument_index - target->first_argument;

    fprintf(file, "    n%" PRIu32 " -> n%" PRIu32, edge->source, edge->target);
    if (edge->argument_index == HY_NO_INDEX)
        fputs(" [style=dashed];\n", file);
    else if (target->kind == HY_VERTEX_CALL)
        fprintf(file, " [label=\" args[%" PRIu32 "]\"];\n", argument);
    else
        fprintf(file, " [label=\" %s\"];\n", hy_argument_name(target->kind, argument));
}

/* A FILE remembers an error, so one check at the end covers all writes. */
int hy_graph_dot(const char *call, shmemx_graph_t handle, FILE *file)
{
    hy_graph_t *graph = hy_graph_find(call, handle);

    if (!graph)
        return SHMEMX_ERROR_ARGUMENT;
    if (!file)
        return hy_failure_raise(&graph->reported, call, SHMEMX_ERROR_ARGUMENT,
                                "file is NULL; pass one that is open for writing");

    snapshot_t *snapshots = hy_allocate(call, graph->vertices.count + 1, sizeof *snapshots);
    const uint64_t launch = snapshot_all(graph, snapshots);

    fprintf(file,
            "digraph halyard {\n"
            "    label=\"PE %d, launch %" PRIu64 "\";\n"
            "    node [shape=box, style=\"rounded,filled\"];\n",
            hy_team_job_pe(graph->team, graph->team->me), launch);
    for (uint32_t i = 0; i < graph->vertices.count; i++)
        write_vertex(file, &graph->vertices.items[i], snapshots[i]);
    for (uint32_t i = 0; i < graph->edges.count; i++)
        write_edge(file, graph, &graph->edges.items[i]);
    fputs("}\n", file);
    free(snapshots);
    if (fflush(file) == 0 && !ferror(file))
        return 0;
    return hy_failure_raise(&graph->reported, call, SHMEMX_ERROR_FILE,
                            "cannot write the graph: %s; pass a file that is open for writing and "
                            "has room",
                            strerror(errno));
}
