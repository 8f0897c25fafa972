/* The reduce-scatter of a team that spans nodes. */
#ifndef HY_COLL_NET_REDUCE_SCATTER_H
#define HY_COLL_NET_REDUCE_SCATTER_H

#include "coll/node/reduce.h"

/* Its dest is the caller's own block of the source, or does not overlap that. */
void hy_coll_net_reduce_scatter(const char *call, hy_team_t *team, const hy_reduction_t *reduction);

#endif
