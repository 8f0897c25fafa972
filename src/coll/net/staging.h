/* Leaders work on host memory, so their arrays in GPU memory are staged. */
#ifndef HY_COLL_NET_STAGING_H
#define HY_COLL_NET_STAGING_H

#include "team/team.h"

/*
 * Returns this PE's symmetric array where a leader can work on it. That is the array itself, or for
 * GPU memory a host copy, which gets `filled_bytes` of the array from offset `filled`. Unstaging
 * writes the start of such a copy back, and frees it.
 */
char *hy_coll_stage(const char *call, const hy_team_t *team, const void *array, size_t bytes,
                    size_t filled, size_t filled_bytes);
void hy_coll_unstage(const char *call, const hy_team_t *team, const void *array, char *work,
                     size_t bytes_written);

#endif
