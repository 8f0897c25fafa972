/* The CPU's collectives that move data. They choose the algorithms that suit the team. */
#ifndef HY_COLL_COLLECTIVES_H
#define HY_COLL_COLLECTIVES_H

#include "coll/node/exchange.h"
#include "team/team.h"

void hy_broadcast(const char *call, hy_team_t *team, void *dest, const void *source, size_t bytes,
                  int root);
void hy_broadcast_to_others(const char *call, hy_team_t *team, void *dest, const void *source,
                            size_t bytes, int root);
void hy_collect(const char *call, hy_team_t *team, void *dest, const void *source, size_t bytes);
void hy_fcollect(const char *call, hy_team_t *team, void *dest, const void *source, size_t bytes);
void hy_alltoall(const char *call, hy_team_t *team, void *dest, const void *source, ptrdiff_t dst,
                 ptrdiff_t sst, size_t count, size_t size);

/* Checks the two arrays, completes `alltoall` with them, and runs it. */
void hy_exchange_shares(const char *call, hy_team_t *team, void *dest, const void *source,
                        hy_alltoall_t *alltoall);

void hy_reduce(const char *call, hy_team_t *team, void *dest, const void *source, size_t count,
               halyard_reduction_t kind, halyard_element_t element);

/* `count` is that of dest. */
void hy_reduce_scatter(const char *call, hy_team_t *team, void *dest, const void *source,
                       size_t count, halyard_reduction_t kind, halyard_element_t element);

#endif
