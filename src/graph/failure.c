#include "graph/failure.h"

#include "graph/control.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

enum { MAX_LABEL_CHARS = 64 };

/* A peer's failure is not printed here, because the PE where it began has reported it. */
int hy_failure_raise(hy_failure_t *failure, const char *call, int code, const char *format, ...)
{
    va_list arguments;

    snprintf(failure->text, sizeof failure->text, "%s: ", call);

    const size_t used = strlen(failure->text);
    va_start(arguments, format);
    vsnprintf(failure->text + used, sizeof failure->text - used, format, arguments);
    va_end(arguments);
    if (code != SHMEMX_ERROR_PEER)
        hy_warn(call, "%s", failure->text + used);
    return failure->code = code;
}

hy_name_t hy_vertex_name(const hy_vertex_t *vertex)
{
    hy_name_t name = {"a file left open"};

    if (vertex->label)
        snprintf(name.text, sizeof name.text, "node %" PRIu32 " (%.*s)", hy_vertex_index(vertex),
                 MAX_LABEL_CHARS, vertex->label);
    else if (vertex != &vertex->graph->final_close)
        snprintf(name.text, sizeof name.text, "node %" PRIu32, hy_vertex_index(vertex));
    return name;
}

void hy_vertex_fail(hy_vertex_t *vertex, int code, const hy_reason_t *why)
{
    hy_graph_t *graph = vertex->graph;
    const char *call = hy_vertex_call(vertex);

    hy_vertex_set_state(vertex, HY_FAILED);
    if (graph->failure.code)
        return;
    hy_failure_raise(&graph->failure, call, code, "%s in launch %" PRIu64 ": %s",
                     hy_vertex_name(vertex).text, graph->number, why->text);
    if (code != SHMEMX_ERROR_PEER)
        hy_control_send_failure(call, graph);
}
