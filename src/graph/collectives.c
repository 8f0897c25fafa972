#include "graph/collectives.h"

#include "boot/job.h"
#include "coll/collectives.h"
#include "coll/elements.h"
#include "graph/transfer.h"
#include "rma/check.h"

#include <inttypes.h>
#include <stdio.h>

enum { DEST, SOURCE, COUNT, ROOT };
enum { NEW, CHECKED, POSTED };

int hy_collective_post(hy_vertex_t *vertex)
{
    if (vertex->step == POSTED)
        return 0;
    vertex->step = POSTED;
    vertex->graph->posted[vertex->collective.index / 64] |= (uint64_t)1
                                                            << vertex->collective.index % 64;
    vertex->graph->nposted++;
    vertex->graph->waiting++;
    return SHMEMX_PENDING;
}

/* The type and the operator were checked when the vertex was added. */
static hy_arithmetic_t arithmetic_of(const hy_vertex_t *vertex)
{
    hy_arithmetic_t arithmetic = {0};
    hy_reason_t why;

    (void)hy_arithmetic_of(vertex->collective.type, (shmemx_op_t)vertex->option, &arithmetic, &why);
    return arithmetic;
}

static size_t bytes_of(const hy_vertex_t *vertex)
{
    const size_t count = hy_vertex_arguments(vertex)[COUNT];

    return vertex->kind == HY_VERTEX_REDUCE
               ? halyard_bytes(count, halyard_element_size(arithmetic_of(vertex).element))
               : count;
}

/* A block of another team may lie beyond what the graph's members expose of their team regions. */
static bool is_symmetric_in_graph(const hy_graph_t *graph, uint64_t address, size_t bytes)
{
    hy_sym_offset_t location;
    hy_reason_t why;

    return hy_region_find((const void *)address, &location) &&
           hy_graph_try_range(graph, "source", address, bytes, true, &location, &why) &&
           (location.region < HY_REGION_TEAMS ||
            location.region >= HY_REGION_TEAMS + HY_SPACE_COUNT ||
            address - (uintptr_t)graph->arena < graph->blocks.size);
}

/*
 * A collective reads a symmetric source, so any other is first copied to dest. Until the vertex has
 * run, its value is the address that the collective reads.
 */
static int step_with_arrays(hy_vertex_t *vertex, bool has_source, hy_reason_t *why)
{
    const uint64_t *arguments = hy_vertex_arguments(vertex);
    char *dest = (char *)arguments[DEST], *source = (char *)arguments[SOURCE];
    hy_request_t copy = {
        .operation = HY_PUT, .pe = hy_job.pe, .bytes = bytes_of(vertex), .local = source};

    if (vertex->step == POSTED) {
        vertex->value = hy_local_value(hy_vertex_call(vertex), dest, copy.bytes);
        return 0;
    }
    vertex->value = arguments[DEST];
    if (copy.bytes == 0 || (vertex->step == CHECKED && hy_transfer_is_done(vertex, copy.bytes)))
        return hy_collective_post(vertex);
    if (!hy_graph_try_range(vertex->graph, "dest", arguments[DEST], copy.bytes, false,
                            &copy.location, why) ||
        (has_source &&
         !(hy_try_local("source", source, why) && hy_try_overlap(dest, source, copy.bytes, why))))
        return SHMEMX_ERROR_ARGUMENT;
    if (!has_source || source == dest)
        return hy_collective_post(vertex);
    if (vertex->step == NEW &&
        is_symmetric_in_graph(vertex->graph, arguments[SOURCE], copy.bytes)) {
        vertex->value = arguments[SOURCE];
        return hy_collective_post(vertex);
    }
    vertex->step = CHECKED;
    return hy_transfer_start(vertex, &copy);
}

int hy_step_broadcast(hy_vertex_t *vertex, hy_reason_t *why)
{
    const int64_t root = (int64_t)hy_vertex_arguments(vertex)[ROOT];
    const hy_team_t *team = vertex->graph->team;

    return hy_try_pe(root, team->size, why) ? step_with_arrays(vertex, root == team->me, why)
                                            : SHMEMX_ERROR_ARGUMENT;
}

int hy_step_reduce(hy_vertex_t *vertex, hy_reason_t *why)
{
    const uint64_t *arguments = hy_vertex_arguments(vertex);
    const size_t alignment = hy_element_alignment(arithmetic_of(vertex).element);

    return hy_try_aligned("dest", (const void *)arguments[DEST], alignment, why) &&
                   hy_try_aligned("source", (const void *)arguments[SOURCE], alignment, why)
               ? step_with_arrays(vertex, true, why)
               : SHMEMX_ERROR_ARGUMENT;
}

int hy_step_sync(hy_vertex_t *vertex, hy_reason_t *why)
{
    (void)why;
    return hy_collective_post(vertex);
}

hy_collective_description_t hy_collective_describe(const hy_vertex_t *vertex)
{
    const hy_graph_t *graph = vertex->graph;
    const uint64_t *arguments = hy_vertex_arguments(vertex);
    hy_collective_description_t description = {.kind = vertex->kind};

    if (vertex->kind == HY_VERTEX_BROADCAST) {
        description.bytes = bytes_of(vertex);
        description.root = (uint32_t)arguments[ROOT];
    } else if (vertex->kind == HY_VERTEX_REDUCE) {
        description.bytes = bytes_of(vertex);
        description.type = (uint8_t)vertex->collective.type;
        description.op = (uint16_t)vertex->option;
    } else if (vertex->kind == HY_VERTEX_ALLOC_SYMMETRIC) {
        description.bytes = arguments[0];
        description.root =
            (uint32_t)((vertex->value - (uintptr_t)graph->arena) / graph->blocks.granule);
    }
    return description;
}

/* For a sync or an allocation, the members' agreement is all that is needed. */
void hy_collective_run(hy_vertex_t *vertex)
{
    hy_graph_t *graph = vertex->graph;
    const uint64_t *arguments = hy_vertex_arguments(vertex);

    if (vertex->kind == HY_VERTEX_BROADCAST) {
        hy_broadcast(hy_vertex_call(vertex), graph->team, (void *)arguments[DEST],
                     (const void *)vertex->value, arguments[COUNT], (int)arguments[ROOT]);
    } else if (vertex->kind == HY_VERTEX_REDUCE) {
        const hy_arithmetic_t arithmetic = arithmetic_of(vertex);

        hy_reduce(hy_vertex_call(vertex), graph->team, (void *)arguments[DEST],
                  (const void *)vertex->value, arguments[COUNT], arithmetic.reduction,
                  arithmetic.element);
    }
    graph->posted[vertex->collective.index / 64] &= ~((uint64_t)1 << vertex->collective.index % 64);
    graph->nposted--;
    graph->waiting--;
    hy_vertex_make_ready(vertex);
}

hy_name_t hy_collective_name(hy_collective_description_t description)
{
    hy_name_t name = {"a sync"};

    if (description.kind == HY_VERTEX_BROADCAST)
        snprintf(name.text, sizeof name.text, "a broadcast of %" PRIu64 " bytes from root %" PRIu32,
                 description.bytes, description.root);
    else if (description.kind == HY_VERTEX_REDUCE)
        snprintf(name.text, sizeof name.text,
                 "a reduction of %" PRIu64 " bytes with type %d and operator %d", description.bytes,
                 description.type, description.op);
    else if (description.kind == HY_VERTEX_ALLOC_SYMMETRIC)
        snprintf(name.text, sizeof name.text,
                 "an allocation of %" PRIu64 " bytes, at unit %" PRIu32 " of the arena",
                 description.bytes, description.root);
    return name;
}
