/* Leaders work on host memory, so their arrays in GPU memory are staged. */
#ifndef HY_COLL_NET_STAGING_H
#define HY_COLL_NET_STAGING_H

#include <stddef.h>

/*
 * This PE's own symmetric array where a leader can work on it: in place, or for GPU memory in a
 * copy, which gets the array's `filled_bytes` at `filled`. Closing may write the copy back.
 */
char *hy_coll_stage(const char *call, const void *array, size_t bytes, size_t filled,
                    size_t filled_bytes);
void hy_coll_unstage(const char *call, const void *array, char *work, size_t bytes_written);

#endif
