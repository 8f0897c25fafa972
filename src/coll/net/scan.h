/* Scans of a team that spans nodes. */
#ifndef HY_COLL_NET_SCAN_H
#define HY_COLL_NET_SCAN_H

#include "coll/node/reduce.h"

/* The arrays are not empty. */
void hy_coll_net_scan(const char *call, hy_team_t *team, const hy_reduction_t *reduction);

#endif
