#include "graph/dispatch.h"

#include "graph/access.h"
#include "graph/blocking_queue.h"
#include "graph/blocks.h"
#include "graph/collectives.h"
#include "graph/files.h"
#include "graph/open_files.h"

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

static int run_callback(hy_vertex_t *vertex, hy_reason_t *why)
{
    vertex->value = 0;

    const int status = vertex->callback(hy_vertex_arguments(vertex), &vertex->value);
    if (status == 0)
        return 0;
    hy_fail(why, "the callback returned %d; look at what it was given", status);
    return SHMEMX_ERROR_CALLBACK;
}

const hy_dispatch_t hy_dispatch[HY_VERTEX_KINDS] = {
    [HY_VERTEX_PARAM] = {.step = step_param},
    [HY_VERTEX_OFFSET] = {.step = step_offset},
    [HY_VERTEX_JOIN] = {.step = step_join},
    [HY_VERTEX_PUT] = {.step = hy_step_put},
    [HY_VERTEX_PUT_SIGNAL] = {.step = hy_step_put_signal},
    [HY_VERTEX_GET] = {.step = hy_step_get},
    [HY_VERTEX_ATOMIC] = {.step = hy_step_atomic},
    [HY_VERTEX_WAIT_UNTIL] = {.step = hy_step_wait_until},
    [HY_VERTEX_BROADCAST] = {.step = hy_step_broadcast},
    [HY_VERTEX_REDUCE] = {.step = hy_step_reduce},
    [HY_VERTEX_SYNC] = {.step = hy_step_sync},
    [HY_VERTEX_ALLOC_PRIVATE] = {.step = hy_step_alloc_private},
    [HY_VERTEX_ALLOC_SYMMETRIC] = {.step = hy_step_alloc_symmetric},
    [HY_VERTEX_FREE] = {.step = hy_step_free},
    [HY_VERTEX_OPEN] = {.step = hy_step_open, .blocking_task = hy_blocking_open},
    [HY_VERTEX_SIZE] = {.step = hy_step_offload, .blocking_task = hy_blocking_size},
    [HY_VERTEX_READ] = {.step = hy_step_offload, .blocking_task = hy_blocking_read},
    [HY_VERTEX_WRITE] = {.step = hy_step_offload, .blocking_task = hy_blocking_write},
    [HY_VERTEX_CLOSE] = {.step = hy_step_close, .blocking_task = hy_blocking_close},
    [HY_VERTEX_RENAME] = {.step = hy_step_rename, .blocking_task = hy_blocking_rename},
    [HY_VERTEX_CALL] = {.step = hy_step_offload, .blocking_task = run_callback},
    [HY_VERTEX_CLOSE_REMAINING] = {.step = hy_step_close_remaining,
                                   .blocking_task = hy_blocking_close_remaining},
};
