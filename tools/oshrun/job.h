/* The PEs: starting them, and watching them until the last has gone. */
#ifndef HY_TOOLS_OSHRUN_JOB_H
#define HY_TOOLS_OSHRUN_JOB_H

#include "diag/status_table.h"
#include "options.h"

#include <hwloc.h>
#include <sys/types.h>

typedef struct {
    const options_t *options;
    const char *path;
    hwloc_topology_t topology;
    int signals, server_events; /* Descriptors to watch. */
    pid_t mps_daemon, reaper;
    hy_status_table_t *status_table;
} job_t;

/* Returns oshrun's exit status. */
int job_run(const job_t *description);

#endif
