#include "graph/lifecycle.h"

#include "boot/job.h"
#include "diag/wait_record.h"
#include "graph/blocks.h"
#include "graph/control.h"
#include "graph/handles.h"
#include "graph/launch.h"
#include "graph/negotiation.h"
#include "graph/open_files.h"
#include "graph/scheduler.h"
#include "graph/submission.h"
#include "graph/worker_pool.h"
#include "rma/check.h"
#include "runtime/lifecycle.h"
#include "runtime/team_block.h"
#include "team/sync.h"

#include <stdlib.h>

static void free_launches(hy_launches_t *launches)
{
    for (hy_graph_launch_t *launch = STAILQ_FIRST(launches), *next; launch; launch = next) {
        next = STAILQ_NEXT(launch, in_queue);
        free(launch);
    }
}

static void free_graph(const char *call, hy_graph_t *graph)
{
    for (uint32_t i = 0; i < graph->vertices.count; i++) {
        hy_vertex_t *vertex = &graph->vertices.items[i];

        free(vertex->label);
        if (vertex->kind == HY_VERTEX_ALLOC_PRIVATE)
            free(vertex->block);
    }
    free(graph->vertices.items);
    free(graph->arguments.items);
    free(graph->edges.items);
    free(graph->roots.items);
    free(graph->collectives.items);
    free_launches(&graph->spare_launches);
    if (hy_graph_awaits_replays(graph))
        hy_submission_end_activity(call);
    free_launches(&graph->captured);
    if (graph->semaphore)
        hy_stream_semaphore_give_back(call, graph->semaphore);
    hy_allocator_destroy(&graph->blocks);
    hy_team_block_release(call, graph->space, graph->arena);
    hy_control_close(call, graph);
    free(graph->posted);
    free(graph);
}

/*
 * Sends the final launch count. Replays add to it, so all that the GPU has queued must run first.
 */
static void end_launching(const char *call, const hy_graph_t *graph)
{
    if (hy_graph_awaits_replays(graph))
        hy_gpu_synchronize(call);
    hy_scheduler_lock();
    hy_control_send_launch_count(call, graph);
    hy_scheduler_unlock();
}

static void drain(void *graph)
{
    hy_graph_await(graph);
    hy_scheduler_remove_graph(graph);
}

static void end_launching_at_finalize(void *graph)
{
    end_launching("shmem_finalize", graph);
}

/* The launch will never end on this PE, so the other members must not wait for it. */
static void fail_on_peers(const char *call, const hy_graph_t *graph)
{
    if (graph->team->size == 1)
        return;
    hy_warn(call, "a graph's callback ends this PE, so its launch fails on the others; return an "
                  "error from the callback instead, or call shmem_global_exit");
    hy_scheduler_lock();
    hy_control_send_failure(call, graph);
    hy_scheduler_unlock();
}

/* If a callback has called exit, draining would wait for that callback itself. */
static void drain_all(const char *call)
{
    if (hy_worker_pool_current_graph()) {
        fail_on_peers(call, hy_worker_pool_current_graph());
        return;
    }
    hy_handle_each(&hy_graph_handles, end_launching_at_finalize);
    hy_handle_each(&hy_graph_handles, drain);
    hy_scheduler_stop_threads(call);
}

static bool try_close(hy_graph_t *graph)
{
    hy_scheduler_lock();

    const bool is_closed = hy_negotiation_try_close(graph);
    hy_scheduler_unlock();
    return is_closed;
}

static void wait_to_close(const char *call, hy_wait_t *wait)
{
    if (hy_wait_step(wait))
        hy_record_wait(wait, HY_WAIT_TRAFFIC, call, "the other members to leave a graph");
}

static bool are_all_closed;

static void try_close_at_finalize(void *graph)
{
    are_all_closed &= try_close(graph);
}

/* Members may list their graphs in different orders, so all are closed at once. */
static void close_all(const char *call)
{
    for (hy_wait_t wait = {0};; wait_to_close(call, &wait)) {
        are_all_closed = true;
        hy_handle_each(&hy_graph_handles, try_close_at_finalize);
        if (are_all_closed)
            return;
    }
}

static void free_at_finalize(void *graph)
{
    free_graph("shmem_finalize", graph);
}

static void free_all(const char *call)
{
    hy_handle_clear(&hy_graph_handles, free_at_finalize);
    hy_open_files_reset();
    hy_negotiation_stop(call);
    hy_control_stop(call);
}

static hy_finalizer_t finalizer = {.drain = drain_all, .close = close_all, .forget = free_all};

static hy_graph_t *new_graph(const char *call, const hy_team_t *team, shmemx_space_t space)
{
    hy_graph_t *graph = aligned_alloc(_Alignof(hy_graph_t), sizeof *graph);

    if (!graph)
        hy_fatal(call, "no memory for a graph; free some, or run fewer PEs on this machine");
    *graph = (hy_graph_t){.parent = team->handle,
                          .space = space,
                          .last_in_arena = HY_NO_INDEX,
                          .last_symmetric_alloc = HY_NO_INDEX,
                          .final_close = {.graph = graph, .kind = HY_VERTEX_CLOSE_REMAINING}};
    STAILQ_INIT(&graph->captured);
    STAILQ_INIT(&graph->spare_launches);
    STAILQ_INIT(&graph->launches);
    STAILQ_INIT(&graph->ready);
    STAILQ_INIT(&graph->word_waits);
    return graph;
}

static int take_memory(const char *call, hy_team_t *team, hy_graph_t *graph, size_t wanted)
{
    const size_t bytes = hy_arena_bytes(graph->space, wanted);

    hy_sync(call, team, hy_signature(HY_SYNC_GRAPH, graph->space, wanted));
    if (graph->space != SHMEMX_SPACE_HOST && !hy_team_finds_gpu(call, team))
        return SHMEMX_ERROR_NO_GPU;
    if (bytes > 0)
        graph->arena = hy_team_block_take(call, team, graph->space, bytes);
    if ((bytes > 0 && !graph->arena) || !hy_control_open(call, team, graph))
        return SHMEMX_ERROR_NO_MEMORY;
    hy_blocks_open(call, graph, bytes);

    /* No member may send before all have zeroed their control blocks. */
    hy_sync(call, team, hy_signature(HY_SYNC_INTERNAL, 0, 0));
    return 0;
}

int hy_graph_create(const char *call, shmem_team_t team, shmemx_space_t space, size_t arena_bytes,
                    shmemx_graph_t *handle)
{
    hy_team_t *members = hy_team_of(call, team);

    hy_check_local(call, "graph", handle);
    hy_check_space(call, space);
    *handle = SHMEMX_GRAPH_INVALID;

    hy_graph_t *graph = new_graph(call, members, space);
    const int error = take_memory(call, members, graph, arena_bytes);
    if (error) {
        free_graph(call, graph);
        return error;
    }
    *handle = graph->handle =
        (shmemx_graph_t)hy_handle_add(call, &hy_graph_handles, graph, false, 0);
    if (*handle == SHMEMX_GRAPH_INVALID)
        hy_fatal(call, "this PE has too many graphs; destroy some with shmemx_graph_destroy");
    hy_scheduler_add_graph(call);
    hy_at_finalize(&finalizer);
    return 0;
}

void hy_graph_destroy(const char *call, shmemx_graph_t handle)
{
    if (handle == SHMEMX_GRAPH_INVALID)
        return;

    hy_graph_t *graph = hy_graph_of(call, handle);
    hy_team_t *team = hy_team_find(graph->parent);
    if (!team)
        hy_fatal(call, "the graph's team has been destroyed; destroy the graph first");
    if (hy_worker_pool_current_graph() == graph)
        hy_fatal(call, "a callback destroys its own graph; do that after shmemx_graph_wait");
    end_launching(call, graph);
    drain(graph);
    hy_scheduler_lock();
    hy_control_quiet(call, graph);
    hy_scheduler_unlock();
    hy_sync(call, team, hy_signature(HY_SYNC_END_GRAPH, 0, hy_control_id(graph)));
    for (hy_wait_t wait = {0}; !try_close(graph);)
        wait_to_close(call, &wait);

    /* Other members may still be reading this PE's sync slot of the last round. */
    if (graph->negotiation.is_closed)
        hy_sync(call, team, hy_signature(HY_SYNC_INTERNAL, 0, 0));
    free_graph(call, hy_handle_remove(call, &hy_graph_handles, (uintptr_t)handle));
}
