#include "coll/collectives.h"

#include "coll/access.h"
#include "coll/elements.h"
#include "coll/net/alltoall.h"
#include "coll/net/exchange.h"
#include "coll/net/reduce.h"
#include "coll/net/reduce_scatter.h"
#include "coll/node/exchange.h"
#include "coll/node/reduce.h"

#include <stdlib.h>

/* Up to these sizes, temporary arrays are on the stack. */
enum { SMALL_BYTES = 256, SMALL_TEAM = 64 };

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

/* The tables of an alltoallv, with an entry for each member. */
typedef struct {
    hy_share_t *sent, *received;

    /* The caller's counts, then the offsets in dest, and then what it has received. */
    size_t *numbers;
} tables_t;

/* Each member tells the others where their shares of its source are, which also checks signatures.
 */
static void exchange_shares(const char *call, hy_team_t *team, const tables_t *tables,
                            size_t element_bytes, hy_alltoall_t *alltoall)
{
    const size_t bytes = (size_t)team->size * sizeof(hy_share_t);

    for (int member = 0; member < team->size; member++) {
        tables->sent[member] = (hy_share_t){alltoall->source_bytes,
                                            halyard_bytes(tables->numbers[member], element_bytes)};
        alltoall->source_bytes =
            hy_saturating_add(alltoall->source_bytes, tables->sent[member].bytes);
    }
    if (alltoall->source_bytes > PTRDIFF_MAX)
        hy_fatal(call,
                 "the counts add up to more than any memory holds; set one for each of the %d "
                 "members, in elements",
                 team->size);
    algorithms_for(team)->alltoall(call, team,
                                   &(hy_alltoall_t){.signature = alltoall->signature,
                                                    .dest = hy_array_private(tables->received),
                                                    .source = hy_array_private(tables->sent),
                                                    .dest_bytes = bytes,
                                                    .source_bytes = bytes,
                                                    .share_bytes = sizeof(hy_share_t)});
    for (int member = 0; member < team->size; member++) {
        tables->numbers[member] = alltoall->dest_bytes;
        alltoall->dest_bytes =
            hy_saturating_add(alltoall->dest_bytes, tables->received[member].bytes);
    }
}

static _Noreturn void reject_overflow(const char *call, const hy_team_t *team,
                                      const tables_t *tables, size_t dest_nelems,
                                      size_t element_bytes, size_t bytes)
{
    int most = 0;

    for (int member = 1; member < team->size; member++)
        if (tables->received[member].bytes > tables->received[most].bytes)
            most = member;
    hy_fatal(call,
             "%zu elements would arrive, %zu of them from PE %d, but dest_nelems is %zu; pass a "
             "larger dest, or send fewer",
             bytes / element_bytes, tables->received[most].bytes / element_bytes,
             hy_team_job_pe(team, most), dest_nelems);
}

void hy_alltoallv(const char *call, hy_team_t *team, void *dest, size_t dest_nelems,
                  size_t *received, const void *source, const size_t *counts, size_t element_bytes)
{
    const size_t size = (size_t)team->size, table_bytes = size * sizeof(size_t);
    hy_share_t small[3 * SMALL_TEAM];
    hy_share_t *entries = size <= SMALL_TEAM ? small : hy_allocate(call, 3 * size, sizeof *entries);
    const tables_t tables = {entries, entries + size, (size_t *)(entries + 2 * size)};
    hy_alltoall_t alltoall = {.signature = hy_signature(HY_SYNC_ALLTOALLV, 0, element_bytes),
                              .sent = tables.sent,
                              .received = tables.received,
                              .dest_offsets = tables.numbers};

    hy_check_local(call, "counts", counts);
    hy_check_local(call, "received", received);
    if (element_bytes == 0)
        hy_fatal(call, "element_bytes is 0; pass the size of one element");
    hy_array_copy(call, team, tables.numbers, counts, table_bytes, hy_is_plain_local(counts));
    exchange_shares(call, team, &tables, element_bytes, &alltoall);
    if (alltoall.dest_bytes / element_bytes > dest_nelems)
        reject_overflow(call, team, &tables, dest_nelems, element_bytes, alltoall.dest_bytes);
    exchange(call, team, dest, source, &alltoall);
    for (size_t member = 0; member < size; member++)
        tables.numbers[member] = tables.received[member].bytes / element_bytes;
    hy_array_copy(call, team, received, tables.numbers, table_bytes, hy_is_plain_local(received));
    hy_coll_flush(call, team);
    if (entries != small)
        free(entries);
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
