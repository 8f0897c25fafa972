/*
 * The kinds of vertex, and plain data about each. dispatch.h has the functions that run them. The
 * nodes of a graph are called vertices in the source, because a node is also a group of PEs.
 */
#ifndef HY_GRAPH_KINDS_H
#define HY_GRAPH_KINDS_H

#include "util/base.h"

typedef enum {
    HY_VERTEX_PARAM,
    HY_VERTEX_OFFSET,
    HY_VERTEX_JOIN,
    HY_VERTEX_PUT,
    HY_VERTEX_PUT_SIGNAL,
    HY_VERTEX_GET,
    HY_VERTEX_ATOMIC,
    HY_VERTEX_WAIT_UNTIL,
    HY_VERTEX_BROADCAST,
    HY_VERTEX_REDUCE,
    HY_VERTEX_SYNC,
    HY_VERTEX_ALLOC_PRIVATE,
    HY_VERTEX_ALLOC_SYMMETRIC,
    HY_VERTEX_FREE,
    HY_VERTEX_OPEN,
    HY_VERTEX_SIZE,
    HY_VERTEX_READ,
    HY_VERTEX_WRITE,
    HY_VERTEX_CLOSE,
    HY_VERTEX_RENAME,
    HY_VERTEX_CALL,
    HY_VERTEX_CLOSE_REMAINING, /* Ends a launch that has left files open. */
    HY_VERTEX_KINDS
} hy_vertex_kind_t;

enum { HY_MAX_NAMED_ARGUMENTS = 6 };

typedef struct {
    const char *call; /* The public function that adds such a vertex. */
    const char *arguments[HY_MAX_NAMED_ARGUMENTS];
    bool is_blocking;     /* It has a blocking task in hy_dispatch, which a worker runs. */
    bool is_collective;   /* All members run it together. */
    bool waits_for_peers; /* It is cancelled when its launch fails. */
} hy_kind_t;

extern HY_HIDDEN const hy_kind_t hy_kinds[HY_VERTEX_KINDS];

/* Returns the call's name without its prefix, such as "put". */
HY_INLINE const char *hy_kind_name(unsigned kind)
{
    return hy_kinds[kind].call + sizeof "shmemx_graph_" - 1;
}

/* Returns NULL for the arguments of a join or a call, which have no names. */
HY_INLINE const char *hy_argument_name(unsigned kind, size_t index)
{
    return index < HY_MAX_NAMED_ARGUMENTS ? hy_kinds[kind].arguments[index] : NULL;
}

#endif
