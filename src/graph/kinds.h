/* What each kind of vertex does. */
#ifndef HY_GRAPH_KINDS_H
#define HY_GRAPH_KINDS_H

#include "graph/state.h"

/*
 * Takes a vertex as far as it can go at once. Returns 0 when it has its value, or an error and why.
 * With SHMEMX_PENDING it has seen to it that the vertex will be made ready again.
 */
typedef int hy_step_t(hy_vertex_t *vertex, hy_reason_t *why);

/* A chore returns this if it has changed nothing for lack of a descriptor, and may be retried. */
enum { HY_NO_DESCRIPTOR = SHMEMX_PENDING + 1 };

enum { HY_MOST_NAMED_ARGUMENTS = 6 };

typedef struct {
    const char *call;
    const char *arguments[HY_MOST_NAMED_ARGUMENTS];
    hy_step_t *step;
    hy_step_t *chore;     /* What a helper does for it, without the lock. It is never pending. */
    bool is_collective;   /* So it has a meeting. */
    bool waits_for_peers; /* So it is given up when its launch fails. */
} hy_kind_t;

extern HY_HIDDEN const hy_kind_t hy_kinds[HY_VERTEX_KINDS];

HY_INLINE const char *hy_vertex_call(const hy_vertex_t *vertex)
{
    return hy_kinds[vertex->kind].call;
}

/* Its name without the prefix, such as "put". */
HY_INLINE const char *hy_kind_name(unsigned kind)
{
    return hy_kinds[kind].call + sizeof "shmemx_graph_" - 1;
}

/* NULL for the arguments of a join or a call. */
HY_INLINE const char *hy_argument_name(unsigned kind, size_t index)
{
    return index < HY_MOST_NAMED_ARGUMENTS ? hy_kinds[kind].arguments[index] : NULL;
}

/* ---- access.c ---- */

hy_step_t hy_step_put, hy_step_put_signal, hy_step_get, hy_step_atomic, hy_step_wait_until;

/* Makes ready the watchers whose words have come. */
void hy_watchers_poll(hy_graph_t *graph);
void hy_watcher_describe(const hy_vertex_t *vertex, hy_wait_record_t *record);

/* ---- meeting.c and trees.c ---- */

hy_step_t hy_step_sync, hy_step_broadcast, hy_step_reduce;

/* ---- blocks.c ---- */

hy_step_t hy_step_alloc_private, hy_step_alloc_symmetric, hy_step_free;
void hy_blocks_open(const char *call, hy_graph_t *graph, size_t arena_bytes);
void hy_blocks_empty_arena(hy_graph_t *graph);

/* The arena that holds blocks of `bytes` in all. */
size_t hy_arena_bytes(shmemx_space_t space, size_t bytes);

/* ---- open_files.c and files.c ---- */

hy_step_t hy_step_open, hy_step_close, hy_step_close_the_rest, hy_step_rename;
hy_step_t hy_chore_open, hy_chore_size, hy_chore_read, hy_chore_write, hy_chore_close,
    hy_chore_close_the_rest, hy_chore_rename;

/* When no graph is left. */
void hy_files_forget(void);

#endif
