/* Waiting for the PEs' exit handlers and flushes after a shmem_global_exit. */
#ifndef HY_TOOLS_OSHRUN_GLOBAL_EXIT_H
#define HY_TOOLS_OSHRUN_GLOBAL_EXIT_H

#include "diag/status_table.h"

/* Call every few milliseconds. It limits the time for flushes; a PE limits that for its handlers.
 */
bool global_exit_is_under_way(const hy_status_table_t *status_table, int status);

/* Afterwards: returns whether all PEs have flushed, and names one that has not. */
bool global_exit_check_flushes(const hy_status_table_t *status_table, int status);

#endif
