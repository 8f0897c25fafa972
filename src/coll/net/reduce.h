/* Reductions and scans of a team that spans nodes. */
#ifndef HY_COLL_NET_REDUCE_H
#define HY_COLL_NET_REDUCE_H

#include "team/signature.h"
#include "team/team.h"

void hy_coll_net_reduce(const char *call, hy_team_t *team, hy_signature_t signature, void *dest,
                        const void *source, size_t count, halyard_reduction_t kind,
                        halyard_element_t element);

#endif
