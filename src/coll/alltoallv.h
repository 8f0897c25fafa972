/* A CPU's all-to-all with a count for each member, and the checks that a stream's shares with it.
 */
#ifndef HY_COLL_ALLTOALLV_H
#define HY_COLL_ALLTOALLV_H

#include "team/team.h"

void hy_alltoallv(const char *call, hy_team_t *team, void *dest, size_t dest_nelems,
                  size_t *received, const void *source, const size_t *counts, size_t element_bytes);

void hy_check_alltoallv(const char *call, const size_t *counts, const size_t *received,
                        size_t element_bytes);

#endif
