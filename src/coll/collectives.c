#include "coll/collectives.h"

#include "coll/net/alltoall.h"
#include "coll/net/exchange.h"
#include "coll/net/reduce.h"
#include "coll/node/exchange.h"
#include "coll/node/reduce.h"
#include "rma/check.h"
#include "rma/strided.h"

typedef struct {
    __typeof__(hy_coll_node_broadcast) *broadcast;
    __typeof__(hy_coll_node_collect) *collect, *fcollect;
    __typeof__(hy_coll_node_alltoall) *alltoall;
    __typeof__(hy_coll_node_reduce) *reduce;
} algorithms_t;

static const algorithms_t within_node = {hy_coll_node_broadcast, hy_coll_node_collect,
                                         hy_coll_node_fcollect, hy_coll_node_alltoall,
                                         hy_coll_node_reduce};
static const algorithms_t across_nodes = {hy_coll_net_broadcast, hy_coll_net_collect,
                                          hy_coll_net_fcollect, hy_coll_net_alltoall,
                                          hy_coll_net_reduce};

static const algorithms_t *algorithms_for(const hy_team_t *team)
{
    return team->node_team ? &across_nodes : &within_node;
}

static void broadcast(const char *call, hy_team_t *team, void *dest, const void *source,
                      size_t bytes, int root, bool to_root)
{
    if (HY_UNLIKELY(root < 0 || root >= team->size))
        hy_reject_root(call, root, team->size);
    algorithms_for(team)->broadcast(call, team, dest, source, bytes, root, to_root);
}

void hy_broadcast(const char *call, hy_team_t *team, void *dest, const void *source, size_t bytes,
                  int root)
{
    broadcast(call, team, dest, source, bytes, root, true);
}

void hy_broadcast_to_others(const char *call, hy_team_t *team, void *dest, const void *source,
                            size_t bytes, int root)
{
    broadcast(call, team, dest, source, bytes, root, false);
}

void hy_collect(const char *call, hy_team_t *team, void *dest, const void *source, size_t bytes)
{
    algorithms_for(team)->collect(call, team, dest, source, bytes);
}

void hy_fcollect(const char *call, hy_team_t *team, void *dest, const void *source, size_t bytes)
{
    algorithms_for(team)->fcollect(call, team, dest, source, bytes);
}

void hy_alltoall(const char *call, hy_team_t *team, void *dest, const void *source, ptrdiff_t dst,
                 ptrdiff_t sst, size_t count, size_t size)
{
    const halyard_strides_t all =
        hy_strides(call, dst, sst, 1, hy_saturating_multiply(count, (size_t)team->size), size);
    const halyard_strides_t share = {count, size, all.dest_step, all.source_step};
    const hy_signature_t signature =
        hy_signature(HY_SYNC_ALLTOALL, (uint32_t)sst, halyard_bytes(count, size));

    algorithms_for(team)->alltoall(call, team, signature, dest, source, &share);
}

void hy_reduce(const char *call, hy_team_t *team, void *dest, const void *source, size_t count,
               halyard_reduction_t kind, halyard_element_t element)
{
    const hy_signature_t signature =
        hy_signature(HY_SYNC_REDUCE, element + HY_DETAIL_STEP * kind, count);

    algorithms_for(team)->reduce(call, team, signature, dest, source, count, kind, element);
}
