/* Broadcasts, collects and all-to-alls of a team within one node. */
#ifndef HY_COLL_NODE_EXCHANGE_H
#define HY_COLL_NODE_EXCHANGE_H

#include "team/signature.h"
#include "team/team.h"

/* The root has been checked. It gets the data too if `to_root`. */
void hy_coll_node_broadcast(const char *call, hy_team_t *team, void *dest, const void *source,
                            size_t bytes, int root, bool to_root);
void hy_coll_node_collect(const char *call, hy_team_t *team, void *dest, const void *source,
                          size_t bytes);
void hy_coll_node_fcollect(const char *call, hy_team_t *team, void *dest, const void *source,
                           size_t bytes);

/* `share` is what one member has for one other. */
void hy_coll_node_alltoall(const char *call, hy_team_t *team, hy_signature_t signature, void *dest,
                           const void *source, const halyard_strides_t *share);

#endif
