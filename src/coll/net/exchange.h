/*
 * Broadcasts and collects of a team that spans nodes. The members on each node work as a team,
 * before and after the leaders work across nodes.
 */
#ifndef HY_COLL_NET_EXCHANGE_H
#define HY_COLL_NET_EXCHANGE_H

#include "team/signature.h"
#include "team/team.h"

/* The root has been checked. Only it may pass false for `wants`, and then gets no data. */
void hy_coll_net_broadcast(const char *call, hy_team_t *team, void *dest, const void *source,
                           size_t bytes, int root, bool wants);
void hy_coll_net_collect(const char *call, hy_team_t *team, void *dest, const void *source,
                         size_t bytes);
void hy_coll_net_fcollect(const char *call, hy_team_t *team, void *dest, const void *source,
                          size_t bytes);

#endif
