/* Asynchronous graphs, as the API sees them. Their nodes are vertices here: a node is a machine. */
#ifndef HY_GRAPH_GRAPH_H
#define HY_GRAPH_GRAPH_H

#include "util/base.h"

#include <shmemx.h>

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
    HY_VERTEX_CLOSE_THE_REST, /* Ends a launch that has left files open. */
    HY_VERTEX_KINDS
} hy_vertex_kind_t;

typedef int hy_callback_t(const uint64_t *args, uint64_t *result);

/* What the program asks for. Nothing in it has been checked. */
typedef struct {
    hy_vertex_kind_t kind;
    shmemx_val_t after;
    size_t narguments;
    const shmemx_val_t *arguments;
    int option; /* The index, operator, comparison, kind of block or flags. */
    shmemx_type_t type;
    hy_callback_t *callback;
} hy_blueprint_t;

int hy_graph_create(const char *call, shmem_team_t team, shmemx_space_t space, size_t arena_bytes,
                    shmemx_graph_t *handle);
void hy_graph_destroy(const char *call, shmemx_graph_t handle);

shmemx_val_t hy_graph_add(shmemx_graph_t handle, const hy_blueprint_t *blueprint);
void hy_graph_label(const char *call, shmemx_graph_t handle, shmemx_val_t value, const char *text);

int hy_graph_launch(const char *call, shmemx_graph_t handle, const uint64_t *params);
int hy_graph_launch_on_stream(const char *call, shmemx_graph_t handle, const uint64_t *params,
                              struct CUstream_st *stream);

int hy_graph_test(const char *call, shmemx_graph_t handle, shmemx_val_t value, uint64_t *result);
int hy_graph_wait(const char *call, shmemx_graph_t handle, shmemx_val_t value, uint64_t *result);
const char *hy_graph_error(const char *call, shmemx_graph_t handle);

int hy_graph_dot(const char *call, shmemx_graph_t handle, FILE *file);

#endif
