#include "graph/stalls.h"

#include "graph/access.h"
#include "graph/failure.h"
#include "rma/wait_until.h"

#include <inttypes.h>
#include <stdio.h>

static const hy_vertex_t *waiting_collective(const hy_graph_t *graph)
{
    for (uint32_t i = 0; i < graph->collectives.count; i++) {
        const hy_vertex_t *vertex = &graph->vertices.items[graph->collectives.items[i]];

        if (hy_vertex_state(vertex, graph->number) == HY_RUNNING)
            return vertex;
    }
    return NULL;
}

static hy_wait_record_t wait_record_for(const hy_vertex_t *vertex, hy_wait_kind_t kind)
{
    hy_wait_record_t record = hy_wait_record_make(NULL, kind, "");

    record.owner = hy_mix((uintptr_t)vertex, vertex->graph->number);
    snprintf(record.call, sizeof record.call, "%.24s, %.24s in launch %" PRIu64,
             hy_vertex_call(vertex), hy_vertex_name(vertex).text, vertex->graph->number);
    return record;
}

void hy_graph_post_stall(const hy_graph_t *graph)
{
    if (!graph->current || graph->waiting == 0)
        return;

    const hy_vertex_t *word_wait = STAILQ_FIRST(&graph->word_waits),
                      *collective = waiting_collective(graph);
    if (word_wait) {
        hy_wait_record_t record = wait_record_for(word_wait, HY_WAIT_WORD);

        hy_graph_describe_word_wait(word_wait, &record);
        hy_wait_record_post(&record, -1);
    }
    if (collective) {
        hy_wait_record_t record = wait_record_for(collective, HY_WAIT_COLLECTIVE);

        record.wait_group = (hy_wait_group_t){hy_hash_text(record.call), graph->team->start,
                                              graph->team->stride, graph->team->size, false};
        hy_wait_record_post(&record, -1);
    }
}
