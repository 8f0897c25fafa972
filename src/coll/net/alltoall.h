/* All-to-alls of a team that spans nodes. */
#ifndef HY_COLL_NET_ALLTOALL_H
#define HY_COLL_NET_ALLTOALL_H

#include "coll/node/exchange.h"

/* The two arrays do not overlap. If the shares have tables, the members have synced since they
 * entered. */
void hy_coll_net_alltoall(const char *call, hy_team_t *team, const hy_alltoall_t *alltoall);

#endif
