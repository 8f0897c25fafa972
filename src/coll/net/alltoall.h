/* All-to-alls of a team that spans nodes. */
#ifndef HY_COLL_NET_ALLTOALL_H
#define HY_COLL_NET_ALLTOALL_H

#include "team/signature.h"
#include "team/team.h"

/* `share` is what one member has for one other. */
void hy_coll_net_alltoall(const char *call, hy_team_t *team, hy_signature_t signature, void *dest,
                          const void *source, const halyard_strides_t *share);

#endif
