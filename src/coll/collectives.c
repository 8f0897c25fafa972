#include "coll/collectives.h"

#include "coll/access.h"
#include "coll/elements.h"
#include "coll/net/alltoall.h"
#include "coll/net/exchange.h"
#include "coll/net/reduce.h"
#include "coll/net/reduce_scatter.h"
#include "coll/node/exchange.h"
#include "coll/node/reduce.h"

/* Up to this size, temporary arrays are on the stack. */
enum { SMALL_BYTES = 256 };

typedef struct {
    __typeof__(hy_coll_node_broadcast) *broadcast;
    __typeof__(hy_coll_node_collect) *collect, *fcollect;
    __typeof__(hy_coll_node_alltoall) *alltoall;
    __typeof__(hy_coll_node_reduce) *reduce, *reduce_scatter;
} algorithms_t;

static const algorithms_t within_node = {hy_coll_node_broadcast, hy_coll_node_collect,
                                         hy_coll_node_fcollect,  hy_coll_node_alltoall,
                                         hy_coll_node_reduce,    hy_coll_node_reduce_scatter};
static const algorithms_t across_nodes = {hy_coll_net_broadcast, hy_coll_net_collect,
                                          hy_coll_net_fcollect,  hy_coll_net_alltoall,
                                          hy_coll_net_reduce,    hy_coll_net_reduce_scatter};

static const algorithms_t *algorithms_for(const hy_team_t *team)
{
    return team->node_team ? &across_nodes : &within_node;
}

static void broadcast(const char *call, hy_team_t *team, void *dest, const void *source,
                      size_t bytes, int root, bool to_root)
{
    if (HY_UNLIKELY(root < 0 || root >= team->size))
        hy_reject_root(call, root, team->size);
    algorithms_for(team)->broadcast(call, team, dest, source, bytes, root,
                                    to_root || team->me != root);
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

/* Others read the source until the end, so the shares wait in a private buffer. */
static __attribute__((noinline)) void exchange_overlapping(const char *call, hy_team_t *team,
                                                           const hy_alltoall_t *alltoall)
{
    char small[SMALL_BYTES];
    const size_t bytes = alltoall->dest_bytes;
    hy_alltoall_t apart = *alltoall;

    apart.dest = hy_array_temporary(call, small, sizeof small, bytes);
    apart.dest_layout = hy_layout_packed(alltoall->dest_layout);
    algorithms_for(team)->alltoall(call, team, &apart);
    hy_array_copy_strided(call, team, alltoall->dest.address, apart.dest.address,
                          alltoall->dest_layout, apart.dest_layout, bytes,
                          alltoall->dest.is_direct);
    hy_coll_flush(call, team);
    hy_array_free_temporary(apart.dest.address, small);
}

/* Checks the two arrays, and completes `alltoall` with them. */
HY_INLINE void exchange(const char *call, hy_team_t *team, void *dest, const void *source,
                        hy_alltoall_t *alltoall)
{
    const size_t dest_span = hy_layout_span(alltoall->dest_layout, alltoall->dest_bytes);
    const size_t source_span = hy_layout_span(alltoall->source_layout, alltoall->source_bytes);

    alltoall->dest = hy_array_dest(call, dest, dest_span, 1);
    alltoall->source = hy_array_source(call, source, source_span, 1);
    if (HY_UNLIKELY(halyard_overlap(dest, dest_span, source, source_span)))
        exchange_overlapping(call, team, alltoall);
    else
        algorithms_for(team)->alltoall(call, team, alltoall);
}

void hy_alltoall(const char *call, hy_team_t *team, void *dest, const void *source, ptrdiff_t dst,
                 ptrdiff_t sst, size_t count, size_t size)
{
    const halyard_strides_t all =
        hy_strides(call, dst, sst, 1, hy_saturating_multiply(count, (size_t)team->size), size);
    const size_t bytes = halyard_bytes(count, size), total = halyard_bytes(all.count, size);
    const size_t element = all.count > 1 && !halyard_has_no_gaps(&all) ? size : 0;
    hy_alltoall_t alltoall;

    /* An initializer would first clear the whole structure, which is slow. */
    alltoall.signature = hy_signature(HY_SYNC_ALLTOALL, (uint32_t)sst, bytes);
    alltoall.dest_layout = (hy_layout_t){element, element > 0 ? all.dest_step : 0};
    alltoall.source_layout = (hy_layout_t){element, element > 0 ? all.source_step : 0};
    alltoall.dest_bytes = alltoall.source_bytes = total;
    alltoall.share_bytes = bytes;
    alltoall.sent = alltoall.received = NULL;
    alltoall.dest_offsets = NULL;
    exchange(call, team, dest, source, &alltoall);
}

void hy_exchange_shares(const char *call, hy_team_t *team, void *dest, const void *source,
                        hy_alltoall_t *alltoall)
{
    exchange(call, team, dest, source, alltoall);
}

/* The source has so many `blocks` of the size of dest. */
HY_INLINE hy_reduction_t check_reduction(const char *call, hy_sync_kind_t what, void *dest,
                                         const void *source, size_t count, int blocks,
                                         halyard_reduction_t kind, halyard_element_t element)
{
    const size_t bytes = halyard_bytes(count, halyard_element_size(element));
    const size_t alignment = hy_element_alignment(element);
    const hy_array_t checked_dest = hy_array_dest(call, dest, bytes, alignment);

    return (hy_reduction_t){
        hy_signature(what, element + HY_DETAIL_STEP * kind, count),
        checked_dest,
        hy_array_source(call, source, halyard_bytes(bytes, (size_t)blocks), alignment),
        bytes,
        kind,
        element};
}

void hy_reduce(const char *call, hy_team_t *team, void *dest, const void *source, size_t count,
               halyard_reduction_t kind, halyard_element_t element)
{
    const hy_reduction_t reduction =
        check_reduction(call, HY_SYNC_REDUCE, dest, source, count, 1, kind, element);

    /* Eager terms are copied before any result is written. */
    if (team->node_team || reduction.bytes > hy_sync_capacity(team))
        hy_check_overlap(call, dest, source, reduction.bytes);
    algorithms_for(team)->reduce(call, team, &reduction);
}

void hy_reduce_scatter(const char *call, hy_team_t *team, void *dest, const void *source,
                       size_t count, halyard_reduction_t kind, halyard_element_t element)
{
    hy_reduction_t reduction = check_reduction(call, HY_SYNC_REDUCE_SCATTER, dest, source, count,
                                               team->size, kind, element);
    const size_t bytes = reduction.bytes;
    _Alignas(max_align_t) char small[SMALL_BYTES];

    /* Others read their blocks of the source until the end. */
    if (halyard_overlap(dest, bytes, source, bytes * (size_t)team->size) &&
        (uintptr_t)dest - (uintptr_t)source != bytes * (size_t)team->me)
        reduction.dest = hy_array_temporary(call, small, sizeof small, bytes);
    algorithms_for(team)->reduce_scatter(call, team, &reduction);
    hy_array_write_back(call, team, dest, reduction.dest.address, bytes, small);
}
