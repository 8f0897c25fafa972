/* Reductions and scans of a team that spans nodes. */
#ifndef HY_COLL_NET_REDUCE_H
#define HY_COLL_NET_REDUCE_H

#include "coll/node/reduce.h"

void hy_coll_net_reduce(const char *call, hy_team_t *team, const hy_reduction_t *reduction);

#endif
