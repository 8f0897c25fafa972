/* Broadcasts, collects and all-to-alls of a team within one node. */
#ifndef HY_COLL_NODE_EXCHANGE_H
#define HY_COLL_NODE_EXCHANGE_H

#include "coll/node/rounds.h"

/* The root has been checked. Only the members that pass `wants` get the data. */
void hy_coll_node_broadcast(const char *call, hy_team_t *team, void *dest, const void *source,
                            size_t bytes, int root, bool wants);
void hy_coll_node_collect(const char *call, hy_team_t *team, void *dest, const void *source,
                          size_t bytes);
void hy_coll_node_fcollect(const char *call, hy_team_t *team, void *dest, const void *source,
                           size_t bytes);

/* An all-to-all, with or without strides, or one whose shares differ in size. */
typedef struct {
    hy_signature_t signature;
    hy_array_t dest, source;
    hy_layout_t dest_layout, source_layout;
    size_t dest_bytes, source_bytes;
    size_t share_bytes; /* Unless there are tables. */

    /* For each member: its share of the source, ours of its source, and where that goes in dest. */
    const hy_share_t *sent, *received;
    const size_t *dest_offsets;
} hy_alltoall_t;

/* The two arrays do not overlap. */
void hy_coll_node_alltoall(const char *call, hy_team_t *team, const hy_alltoall_t *alltoall);

/*
 * Member 0 gets each member's `bytes` in team order, or gives each its `bytes`. Its array of all
 * is private and packed.
 */
void hy_coll_node_gather(const char *call, hy_team_t *team, hy_signature_t signature, char *all,
                         hy_array_t source, hy_layout_t layout, size_t bytes);
void hy_coll_node_scatter(const char *call, hy_team_t *team, hy_signature_t signature,
                          hy_array_t dest, hy_layout_t layout, char *all, size_t bytes);

#endif
