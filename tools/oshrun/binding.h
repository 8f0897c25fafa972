/* Which processors each PE runs on. */
#ifndef HY_TOOLS_OSHRUN_BINDING_H
#define HY_TOOLS_OSHRUN_BINDING_H

#include "options.h"

#include <hwloc.h>

/* The part of the machine that oshrun itself may run on. */
hwloc_topology_t binding_load_topology(void);

void binding_plan(hwloc_topology_t topology, const options_t *options);

/* Call this in the PE's process. Returns 0, or -1 with errno set. */
int binding_apply(hwloc_topology_t topology, int pe);

#endif
