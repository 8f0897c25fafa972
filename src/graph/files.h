/* The blocking tasks of vertices that use files. Workers run them without the scheduler's lock. */
#ifndef HY_GRAPH_FILES_H
#define HY_GRAPH_FILES_H

#include "graph/state.h"

/* A task returns this if it lacked a file descriptor and changed nothing, so it may be retried. */
enum { HY_NO_DESCRIPTOR = SHMEMX_PENDING + 1 };

hy_step_t hy_blocking_open, hy_blocking_size, hy_blocking_read, hy_blocking_write,
    hy_blocking_close, hy_blocking_close_remaining, hy_blocking_rename;

#endif
