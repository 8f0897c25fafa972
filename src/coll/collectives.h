/* The CPU's collectives that move data. They choose the algorithms that suit the team. */
#ifndef HY_COLL_COLLECTIVES_H
#define HY_COLL_COLLECTIVES_H

#include "team/team.h"
#include <halyard/operations.h>

void hy_broadcast(const char *call, hy_team_t *team, void *dest, const void *source, size_t bytes,
                  int root);
void hy_broadcast_to_others(const char *call, hy_team_t *team, void *dest, const void *source,
                            size_t bytes, int root);
void hy_collect(const char *call, hy_team_t *team, void *dest, const void *source, size_t bytes);
void hy_fcollect(const char *call, hy_team_t *team, void *dest, const void *source, size_t bytes);
void hy_alltoall(const char *call, hy_team_t *team, void *dest, const void *source, ptrdiff_t dst,
                 ptrdiff_t sst, size_t count, size_t size);

void hy_reduce(const char *call, hy_team_t *team, void *dest, const void *source, size_t count,
               halyard_reduction_t kind, halyard_element_t element);

#endif
