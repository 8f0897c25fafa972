#include "coll/alltoallv.h"

#include "coll/collectives.h"

#include <stdlib.h>

/* Up to this size, a team's tables are on the stack. */
enum { SMALL_TEAM = 64 };

hy_share_tables_t hy_share_tables(void *memory, size_t members)
{
    hy_share_t *shares = memory;
    size_t *numbers = (size_t *)(shares + 2 * members);

    return (hy_share_tables_t){shares, shares + members, numbers, numbers + members};
}

/* Each member tells the others where their shares of its source are, which also checks signatures.
 */
static void exchange_tables(const char *call, hy_team_t *team, const hy_share_tables_t *tables,
                            size_t element_bytes, hy_alltoall_t *alltoall)
{
    const size_t bytes = (size_t)team->size * sizeof(hy_share_t);

    for (int member = 0; member < team->size; member++) {
        tables->sent[member] = (hy_share_t){alltoall->source_bytes,
                                            halyard_bytes(tables->counts[member], element_bytes)};
        alltoall->source_bytes =
            hy_saturating_add(alltoall->source_bytes, tables->sent[member].bytes);
    }
    if (alltoall->source_bytes > PTRDIFF_MAX)
        hy_reject_counts(call, team->size);
    hy_exchange_shares(call, team, tables->received, tables->sent,
                       &(hy_alltoall_t){.signature = alltoall->signature,
                                        .dest_bytes = bytes,
                                        .source_bytes = bytes,
                                        .share_bytes = sizeof(hy_share_t)});
    for (int member = 0; member < team->size; member++) {
        tables->dest_offsets[member] = alltoall->dest_bytes;
        alltoall->dest_bytes =
            hy_saturating_add(alltoall->dest_bytes, tables->received[member].bytes);
    }
}

static _Noreturn void reject_overflow(const char *call, const hy_team_t *team,
                                      const hy_share_tables_t *tables, size_t dest_nelems,
                                      size_t element_bytes, size_t bytes)
{
    int most = 0;

    for (int member = 1; member < team->size; member++)
        if (tables->received[member].bytes > tables->received[most].bytes)
            most = member;
    hy_reject_overflow(call, bytes / element_bytes, dest_nelems, hy_team_job_pe(team, most),
                       tables->received[most].bytes / element_bytes);
}

hy_alltoall_t hy_alltoallv_agree(const char *call, hy_team_t *team, const hy_share_tables_t *tables,
                                 size_t dest_nelems, size_t element_bytes)
{
    hy_alltoall_t alltoall = {.signature = hy_signature(HY_SYNC_ALLTOALLV, 0, element_bytes),
                              .sent = tables->sent,
                              .received = tables->received,
                              .dest_offsets = tables->dest_offsets};

    exchange_tables(call, team, tables, element_bytes, &alltoall);
    if (alltoall.dest_bytes / element_bytes > dest_nelems)
        reject_overflow(call, team, tables, dest_nelems, element_bytes, alltoall.dest_bytes);
    for (int member = 0; member < team->size; member++)
        tables->counts[member] = tables->received[member].bytes / element_bytes;
    return alltoall;
}

void hy_check_alltoallv(const char *call, const size_t *counts, const size_t *received,
                        size_t element_bytes)
{
    hy_check_local(call, "counts", counts);
    hy_check_local(call, "received", received);
    if (element_bytes == 0)
        hy_fatal(call, "element_bytes is 0; pass the size of one element");
}

void hy_alltoallv(const char *call, hy_team_t *team, void *dest, size_t dest_nelems,
                  size_t *received, const void *source, const size_t *counts, size_t element_bytes)
{
    const size_t size = (size_t)team->size, table_bytes = size * sizeof(size_t);
    size_t small[SMALL_TEAM * (HY_SHARE_ENTRY_BYTES / sizeof(size_t))];
    void *memory =
        hy_array_temporary(call, small, sizeof small, size * HY_SHARE_ENTRY_BYTES).address;
    const hy_share_tables_t tables = hy_share_tables(memory, size);

    hy_check_alltoallv(call, counts, received, element_bytes);
    hy_array_copy(call, team, tables.counts, counts, table_bytes, hy_is_plain_local(counts));

    hy_alltoall_t alltoall = hy_alltoallv_agree(call, team, &tables, dest_nelems, element_bytes);
    hy_exchange_shares(call, team, dest, source, &alltoall);
    hy_array_copy(call, team, received, tables.counts, table_bytes, hy_is_plain_local(received));
    hy_coll_flush(call, team);
    hy_array_free_temporary(memory, small);
}
