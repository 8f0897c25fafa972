/* Waiting for the PEs' exit handlers and flushes after a shmem_global_exit. */
#ifndef HY_TOOLS_OSHRUN_GLOBAL_EXIT_H
#define HY_TOOLS_OSHRUN_GLOBAL_EXIT_H

#include "diag/status_table.h"

/*
 * Returns whether a PE is still in its exit handlers or flushing. Call it every few milliseconds.
 * It enforces the flush timeout; each PE limits the time of its own handlers.
 */
bool global_exit_is_under_way(const hy_status_table_t *status_table, int status);

/* Once that is false, this returns whether all PEs have flushed, and names one that has not. */
bool global_exit_check_flushes(const hy_status_table_t *status_table, int status);

#endif
