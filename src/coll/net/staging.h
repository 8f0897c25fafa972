/* Leaders work on aligned host memory, so their other arrays are staged. */
#ifndef HY_COLL_NET_STAGING_H
#define HY_COLL_NET_STAGING_H

#include "coll/array.h"

/*
 * Returns this PE's array where a leader can work on it. That is the array itself, or else a copy,
 * which gets `filled_bytes` of the array from offset `filled`. hy_array_write_back ends its use.
 */
char *hy_coll_stage(const char *call, const hy_team_t *team, hy_array_t array, size_t bytes,
                    size_t filled, size_t filled_bytes);

#endif
