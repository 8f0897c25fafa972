/*
 * The steps of vertices that take or close file descriptors. They track which files each graph has
 * open, and offload the system calls to the tasks in files.h.
 */
#ifndef HY_GRAPH_OPEN_FILES_H
#define HY_GRAPH_OPEN_FILES_H

#include "graph/state.h"

hy_step_t hy_step_open, hy_step_close, hy_step_close_remaining, hy_step_rename;

/* Frees the table of open files. No graph may be left. */
void hy_open_files_reset(void);

#endif
