/* A CPU's all-to-all with a count for each member, and the steps that a stream's shares with it. */
#ifndef HY_COLL_ALLTOALLV_H
#define HY_COLL_ALLTOALLV_H

#include "coll/node/exchange.h"

void hy_alltoallv(const char *call, hy_team_t *team, void *dest, size_t dest_nelems,
                  size_t *received, const void *source, const size_t *counts, size_t element_bytes);

void hy_check_alltoallv(const char *call, const size_t *counts, const size_t *received,
                        size_t element_bytes);

/* Each has an entry for each member. */
typedef struct {
    hy_share_t *sent, *received;
    size_t *counts, *dest_offsets;
} hy_share_tables_t;

/* `memory` has this much for each member. */
enum { HY_SHARE_ENTRY_BYTES = 2 * sizeof(hy_share_t) + 2 * sizeof(size_t) };
hy_share_tables_t hy_share_tables(void *memory, size_t members);

/*
 * Collective: completes the tables from the counts to send, and replaces those with the counts that
 * will arrive. The result lacks only its arrays. It is fatal if more would arrive than fits.
 */
hy_alltoall_t hy_alltoallv_agree(const char *call, hy_team_t *team, const hy_share_tables_t *tables,
                                 size_t dest_nelems, size_t element_bytes);

#endif
