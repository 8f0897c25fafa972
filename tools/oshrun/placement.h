/* How many PEs each listed host gets. */
#ifndef HY_TOOLS_OSHRUN_PLACEMENT_H
#define HY_TOOLS_OSHRUN_PLACEMENT_H

#include "hosts.h"

/* Places `npes` PEs, or with 0 one in each slot, and returns their number. Drops unused hosts. */
int placement_plan(hosts_t *hosts, int npes, bool oversubscribe);

bool placement_is_even(const hosts_t *hosts);

#endif
