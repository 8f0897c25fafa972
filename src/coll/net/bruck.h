/* An all-to-all of small shares across nodes, which the leaders relay by Bruck's algorithm. */
#ifndef HY_COLL_NET_BRUCK_H
#define HY_COLL_NET_BRUCK_H

#include "coll/node/exchange.h"

/* Returns false, having done nothing, if the shares are too large. All members get the same answer.
 */
bool hy_coll_net_try_bruck(const char *call, hy_team_t *team, const hy_alltoall_t *alltoall);

#endif
