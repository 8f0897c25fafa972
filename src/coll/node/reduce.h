/* Reductions, scans and reduce-scatters of a team within one node. */
#ifndef HY_COLL_NODE_REDUCE_H
#define HY_COLL_NODE_REDUCE_H

#include "coll/accumulator.h"
#include "coll/node/rounds.h"

/* A reduction, a scan or a reduce-scatter, whose arrays have been checked. */
typedef struct {
    hy_signature_t signature;
    hy_array_t dest, source;
    size_t bytes; /* Of dest. */
    halyard_reduction_t kind;
    halyard_element_t element;
} hy_reduction_t;

/* The two arrays are the same, or do not overlap. */
void hy_coll_node_reduce(const char *call, hy_team_t *team, const hy_reduction_t *reduction);

/*
 * A reduction by a node team of two or more members whose results stay floats. Those are twice as
 * large as one dest, so member 0's dest gets their high 16 bits, and member 1's the low ones.
 */
void hy_coll_node_reduce_to_floats(const char *call, hy_team_t *node_team,
                                   const hy_reduction_t *reduction);

/* Its dest is the caller's own block of the source, or does not overlap that. */
void hy_coll_node_reduce_scatter(const char *call, hy_team_t *team,
                                 const hy_reduction_t *reduction);

/*
 * The same for the first `blocks` members alone, and with the source's blocks `stride` apart. Each
 * dest is private, and gets partial results.
 */
void hy_coll_node_reduce_scatter_partly(const char *call, hy_team_t *node_team,
                                        const hy_reduction_t *reduction, int blocks, size_t stride);

/* Sets up rounds in which member 0 works out all results. */
HY_INLINE void hy_coll_init_reduction_rounds(hy_rounds_t *rounds, const char *call, hy_team_t *team,
                                             const hy_reduction_t *reduction)
{
    hy_rounds_init(rounds, call, team, reduction->signature, reduction->source, reduction->bytes);
    rounds->has_results = true;
    rounds->dest = reduction->dest;
}

#endif
