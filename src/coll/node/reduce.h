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
 * A reduction by a part of two or more members whose results stay floats. Those need twice the room
 * of one dest, so member 0's gets their high 16 bits. Returns member 1's, which gets the low ones.
 */
const char *hy_reduce_to_floats(const char *call, hy_team_t *part, hy_signature_t signature,
                                void *dest, const void *source, size_t bytes,
                                halyard_reduction_t kind, const hy_accumulator_t *accumulator);

#endif
