/* Reductions and scans of a team within one node. */
#ifndef HY_COLL_NODE_REDUCE_H
#define HY_COLL_NODE_REDUCE_H

#include "coll/accumulator.h"
#include "team/signature.h"
#include "team/team.h"

void hy_coll_node_reduce(const char *call, hy_team_t *team, hy_signature_t signature, void *dest,
                         const void *source, size_t count, halyard_reduction_t kind,
                         halyard_element_t element);

/*
 * A reduction by a node team of two or more members whose results stay floats. Those are twice as
 * large as one dest, so member 0's dest gets their high 16 bits. Returns member 1's dest, which
 * gets the low ones.
 */
const char *hy_coll_node_reduce_to_floats(const char *call, hy_team_t *node_team,
                                          hy_signature_t signature, void *dest, const void *source,
                                          size_t bytes, halyard_reduction_t kind,
                                          const hy_accumulator_t *accumulator);

#endif
