#include "graph/kinds.h"

#include "graph/helpers.h"

static int step_param(hy_vertex_t *vertex, hy_reason_t *why)
{
    (void)why;
    vertex->value = vertex->graph->current->params[vertex->option];
    return 0;
}

static int step_offset(hy_vertex_t *vertex, hy_reason_t *why)
{
    const uint64_t *arguments = hy_vertex_arguments(vertex);

    (void)why;
    vertex->value = arguments[0] + arguments[1] * arguments[2];
    return 0;
}

static int step_join(hy_vertex_t *vertex, hy_reason_t *why)
{
    (void)vertex;
    (void)why;
    return 0;
}

static int chore_call(hy_vertex_t *vertex, hy_reason_t *why)
{
    vertex->value = 0;

    const int status = vertex->callback(hy_vertex_arguments(vertex), &vertex->value);
    if (status == 0)
        return 0;
    hy_fail(why, "the callback returned %d; look at what it was given", status);
    return SHMEMX_ERROR_CALLBACK;
}

#define COLLECTIVE .is_collective = true, .waits_for_peers = true
#define KIND(kind, name, ...) [HY_VERTEX_##kind] = {"shmemx_graph_" name, __VA_ARGS__}

const hy_kind_t hy_kinds[HY_VERTEX_KINDS] = {
    KIND(PARAM, "param", .step = step_param),
    KIND(OFFSET, "offset", {"base", "index", "stride"}, .step = step_offset),
    KIND(JOIN, "join", .step = step_join),
    KIND(PUT, "put", {"dest", "source", "bytes", "pe"}, .step = hy_step_put),
    KIND(PUT_SIGNAL, "put_signal", {"dest", "source", "bytes", "pe", "sig_addr", "signal"},
         .step = hy_step_put_signal),
    KIND(GET, "get", {"dest", "source", "bytes", "pe"}, .step = hy_step_get),
    KIND(ATOMIC, "atomic", {"addr", "operand", "pe"}, .step = hy_step_atomic),
    KIND(WAIT_UNTIL, "wait_until", {"sig_addr", "value"}, .step = hy_step_wait_until,
         .waits_for_peers = true),
    KIND(BROADCAST, "broadcast", {"dest", "source", "bytes", "root"}, .step = hy_step_broadcast,
         COLLECTIVE),
    KIND(REDUCE, "reduce", {"dest", "source", "nelems"}, .step = hy_step_reduce, COLLECTIVE),
    KIND(SYNC, "sync", .step = hy_step_sync, COLLECTIVE),
    KIND(ALLOC_PRIVATE, "alloc", {"bytes"}, .step = hy_step_alloc_private),
    KIND(ALLOC_SYMMETRIC, "alloc", {"bytes"}, .step = hy_step_alloc_symmetric, COLLECTIVE),
    KIND(FREE, "free", {"addr"}, .step = hy_step_free),
    KIND(OPEN, "open", {"path"}, .step = hy_step_open, .chore = hy_chore_open),
    KIND(SIZE, "size", {"file"}, .step = hy_step_by_helper, .chore = hy_chore_size),
    KIND(READ, "read", {"file", "buf", "bytes", "offset"}, .step = hy_step_by_helper,
         .chore = hy_chore_read),
    KIND(WRITE, "write", {"file", "buf", "bytes", "offset"}, .step = hy_step_by_helper,
         .chore = hy_chore_write),
    KIND(CLOSE, "close", {"file"}, .step = hy_step_close, .chore = hy_chore_close),
    KIND(RENAME, "rename", {"old_path", "new_path"}, .step = hy_step_rename,
         .chore = hy_chore_rename),
    KIND(CALL, "call", .step = hy_step_by_helper, .chore = chore_call),
    KIND(CLOSE_THE_REST, "close", .step = hy_step_close_the_rest, .chore = hy_chore_close_the_rest),
};
